import pytest
from django.core.cache import cache


@pytest.fixture
def log_in(client, admin_user):
    cache.clear()
    yield lambda name, password, ip_address="192.0.2.1": client.post(
        "/admin/login/", {"username": name, "password": password}, REMOTE_ADDR=ip_address
    )
    cache.clear()


def test_password_guessing_is_throttled_per_ip_address(log_in):
    for _ in range(5):
        assert "Too many" not in log_in("admin", "guess").text
    assert "Too many wrong passwords" in log_in("admin", "password").text
    assert log_in("admin", "password", ip_address="192.0.2.2").status_code == 302


def test_failed_logins_of_many_users_lock_out_no_other_user(log_in):
    for student in range(40):
        log_in(f"student-{student}", "typo")
    assert log_in("admin", "password").status_code == 302
