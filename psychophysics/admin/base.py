"""The ModelAdmin base classes, and the form that sets a row's owner and sharing."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import get_user_model
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.admin import ModelAdmin

from psychophysics.models.ownership import Owned


class ResearcherAdmin(ModelAdmin):
    # The foreign key to the Owned row that controls visibility; empty for an Owned model.
    owned_through = ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        if not self.owned_through:
            return rows.filter(pk__in=self.model.filter_visible_to(request.user))
        owned_model = self.model._meta.get_field(self.owned_through).related_model
        return rows.filter(
            **{f"{self.owned_through}__in": owned_model.filter_visible_to(request.user)}
        )

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.is_staff

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.is_staff


class OwnedAdmin(ResearcherAdmin):
    """An admin for `Owned` models that uses Django's change list and custom detail views."""

    # Django's bulk deletion would bypass the checks in each `delete_view`.
    actions = None
    ordering = ("-created",)
    list_select_related = ("owner",)

    def get_object_or_404(self, request: HttpRequest, object_id: str) -> Any:
        if row := self.get_object(request, object_id):
            return row
        raise Http404

    def get_object_for_deletion(self, request: HttpRequest, object_id: str) -> Any:
        row = self.get_object_or_404(request, object_id)
        row.require_manager(request.user, "delete it")
        return row

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Reject deletions that cascade from other admin pages."""
        return False

    @admin.display(description="Created", ordering="created")
    def created_date(self, row: Owned) -> str:
        return f"{row.created:%Y-%m-%d}"


class SharingForm(forms.Form):
    shared_with: Any = forms.ModelMultipleChoiceField(
        None, required=False, widget=forms.CheckboxSelectMultiple, label="Shared with"
    )
    owner: Any = forms.ModelChoiceField(
        None,
        required=False,
        empty_label="Nobody: superusers manage it",
        help_text="Only the owner and superusers can share or delete it.",
    )

    def __init__(self, request: HttpRequest, row: Owned) -> None:
        initial = {"owner": row.owner_id, "shared_with": row.shared_with.all()}
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        self.request, self.row = request, row
        researchers = get_user_model().objects.filter(is_staff=True).order_by("username")
        fields: dict[str, Any] = self.fields
        fields["owner"].queryset = researchers
        fields["shared_with"].queryset = researchers.exclude(pk=row.owner_id or 0)
        if not fields["shared_with"].queryset.exists():
            fields["shared_with"].help_text = "There is no other researcher's account yet."
        if not request.user.is_superuser:
            fields["owner"].required, fields["owner"].empty_label = True, None

    def save_if_submitted(self) -> HttpResponse | None:
        if self.is_bound:
            self.row.require_manager(self.request.user, "share it or hand it over")
        if not (self.is_valid() and self.save()):
            return None
        messages.success(self.request, f"Saved who can use {self.row}.")
        return redirect(self.request.path)

    def save(self) -> bool:
        shared_with = set(self.cleaned_data["shared_with"])
        if self.row.owner and self.row.owner != self.cleaned_data["owner"]:
            # The previous owner keeps access until the new owner revokes it.
            shared_with.add(self.row.owner)
        self.row.owner = self.cleaned_data["owner"]
        self.row.save(update_fields=["owner"])
        self.row.shared_with.set(shared_with - {self.row.owner})
        return True
