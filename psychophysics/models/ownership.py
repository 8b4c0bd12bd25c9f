"""Ownership and access control for data sets, studies and trained models."""

from typing import Any, Self

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import models


class Owned(models.Model):
    """An object visible to its owner, to the users in `shared_with`, and to superusers."""

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    shared_with = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def copy_permissions_from(self, source: Owned) -> None:
        self.owner = source.owner
        self.save(update_fields=["owner"])
        self.shared_with.set(source.shared_with.all())

    def is_managed_by(self, user: Any) -> bool:
        """Return whether `user` may delete or rescore data: only the owner or a superuser may."""
        return user.is_superuser or self.owner_id == user.pk

    def require_manager(self, user: Any, action: str) -> None:
        """Raise `PermissionDenied` unless `is_managed_by(user)`. `action` follows "can"."""
        if not self.is_managed_by(user):
            raise PermissionDenied(f"Only the owner of {self} can {action}.")

    @classmethod
    def filter_visible_to(cls, user: Any) -> models.QuerySet[Self]:
        queryset = cls._default_manager.all()
        if not (user.is_active and user.is_staff):
            return queryset.none()
        if user.is_superuser:
            return queryset
        shared_ids = queryset.filter(shared_with=user).values("pk")
        return queryset.filter(models.Q(owner=user) | models.Q(pk__in=shared_ids))
