"""Rate-limit failed logins. Each web process keeps its own counts in memory."""

from hashlib import sha256
from typing import Any

from django.core.cache import cache
from django.core.exceptions import ValidationError
from unfold.forms import AuthenticationForm

FAILURE_WINDOW_S = 300
MAX_FAILURES_PER_ACCOUNT_AND_IP = 5
# High enough that typing errors do not lock out a classroom that shares one IP address.
MAX_FAILURES_PER_IP = 200


def _build_cache_key(*components: str) -> str:
    return f"login-{sha256(repr(components).encode()).hexdigest()}"


class LoginForm(AuthenticationForm):
    def clean(self) -> Any:
        ip_address = self.request.META.get("REMOTE_ADDR", "") if self.request else ""
        account_key = _build_cache_key(ip_address, self.cleaned_data.get("username", ""))
        limits = {
            account_key: MAX_FAILURES_PER_ACCOUNT_AND_IP,
            _build_cache_key(ip_address): MAX_FAILURES_PER_IP,
        }
        if any(cache.get(key, 0) >= limit for key, limit in limits.items()):
            raise ValidationError("Too many wrong passwords. Try again in five minutes.")
        try:
            cleaned_data = super().clean()
        except ValidationError:
            for key in limits:
                cache.set(key, cache.get(key, 0) + 1, FAILURE_WINDOW_S)
            raise
        return cleaned_data
