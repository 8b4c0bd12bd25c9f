"""The account admin. Only superusers manage accounts; access depends on ownership, not groups."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from psychophysics.models import Study

admin.site.unregister([User, Group])

LAST_SUPERUSER_MESSAGE = (
    "This is the last active superuser. Make another account a superuser first."
)


def _includes_every_superuser(users: Any) -> bool:
    superusers = User.objects.filter(is_superuser=True, is_active=True)
    return not superusers.exclude(pk__in=[user.pk for user in users]).exists()


class AccountForm(UserChangeForm):
    def clean(self) -> dict[str, Any]:
        super().clean()
        cleaned_data = self.cleaned_data
        is_superuser = cleaned_data.get("is_superuser") and cleaned_data.get("is_active")
        if not is_superuser and _includes_every_superuser([self.instance]):
            raise ValidationError(LAST_SUPERUSER_MESSAGE)
        return cleaned_data


@admin.register(User)
class AccountAdmin(UserAdmin, ModelAdmin):  # type: ignore[misc]
    form = AccountForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2")}),)
    fieldsets = (
        (None, {"fields": ("username", "password", "email", "is_active", "is_superuser")}),
    )
    list_display = ("username", "email", "is_active", "is_superuser", "last_login")
    list_filter = ()

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def response_change(self, request: HttpRequest, obj: User) -> HttpResponse:
        response = super().response_change(request, obj)
        # A superuser who has just demoted themselves can no longer open the list of accounts.
        is_demoted = obj.pk == request.user.pk and not obj.is_superuser
        return redirect("admin:index") if is_demoted else response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Block deletion of the last superuser, and of accounts that still own studies."""
        deleted_objects, model_counts, permissions, protected_objects = super().get_deleted_objects(
            objs, request
        )
        protected_objects += [f"Study: {study}" for study in Study.objects.filter(owner__in=objs)]
        if _includes_every_superuser(objs):
            protected_objects.append(LAST_SUPERUSER_MESSAGE)
        return deleted_objects, model_counts, permissions, protected_objects
