"""The demo account. Its random password is stored in a file, so that each start can print it."""

import secrets

from django.conf import settings
from django.contrib.auth.models import User

from tachisto.demo.registry import choose_free_name, find_demo_row, register_demo_row

DEMO_USERNAME = "demo"


def get_or_create_demo_user() -> tuple[User, str]:
    password_path = settings.HOME / "demo-password"
    password = password_path.read_text() if password_path.exists() else ""
    user = find_demo_row(User, DEMO_USERNAME)
    if user is None:
        user = User.objects.filter(username=DEMO_USERNAME).first()
        # Only the demo's own login has the password that the demo generated.
        if not (user and password and user.check_password(password)):
            password = secrets.token_hex(8)
            password_path.touch(mode=0o600)
            password_path.write_text(password)
            username = choose_free_name(
                DEMO_USERNAME, lambda name: User.objects.filter(username=name)
            )
            user = User.objects.create_superuser(username, password=password)
        register_demo_row(user, DEMO_USERNAME, "date_joined")
    elif not user.check_password(password):
        return user, f"the one you set (`tachisto changepassword {user.username}` sets another)"
    return user, password
