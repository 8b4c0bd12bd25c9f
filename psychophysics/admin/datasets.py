"""The admin list, detail and deletion pages for data sets."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path

from psychophysics.admin.base import OwnedAdmin, SharingForm
from psychophysics.admin.categories import rename_category_view
from psychophysics.admin.pages import render_page
from psychophysics.admin.thumbnails import serve_photo_thumbnail
from psychophysics.admin.upload_form import upload_dataset_view
from psychophysics.datasets.jobs import EraseDataset
from psychophysics.datasets.renaming import has_unfinished_model
from psychophysics.datasets.staging import discard_dataset
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Annotation, Dataset, Job, Study

PHOTOS_PER_PAGE = 24
MAX_NAMES_PER_NOTE = 200


class DatasetForm(SharingForm):
    credit = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Source and terms, repeated in exports.",
    )

    def __init__(self, request: HttpRequest, row: Dataset) -> None:
        super().__init__(request, row)
        self.initial["credit"] = row.credit

    def save_if_submitted(self) -> HttpResponse | None:
        if response := super().save_if_submitted():
            Dataset.objects.filter(pk=self.row.pk).update(credit=self.cleaned_data["credit"])
        return response


@admin.register(Dataset)
class DatasetAdmin(OwnedAdmin):
    list_display = (
        "name",
        "photo_count",
        "object_count",
        "category_count",
        "notes_on_import",
        "owner",
        "created_date",
    )
    search_fields = ("name",)
    list_before_template = "datasets/imports.html"  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dataset]:
        return super().get_queryset(request).annotate(photo_count=Count("photos"))

    @admin.display(description="Photos", ordering="photo_count")
    def photo_count(self, dataset: Any) -> str:
        return f"{dataset.photo_count:,}"

    @admin.display(description="Objects")
    def object_count(self, dataset: Dataset) -> str:
        return f"{sum(dataset.categories.values()):,}"

    @admin.display(description="Categories")
    def category_count(self, dataset: Dataset) -> int:
        return len(dataset.categories)

    @admin.display(description="Notes from the import")
    def notes_on_import(self, dataset: Dataset) -> int:
        return sum(map(len, dataset.notes.values()))

    def get_urls(self) -> list[URLPattern]:
        thumbnail_view = self.admin_site.admin_view(serve_photo_thumbnail, cacheable=True)
        rename_view = self.admin_site.admin_view(rename_category_view)
        return [
            path("photos/<int:photo_id>.jpg", thumbnail_view, name="photo-thumbnail"),
            path("<int:dataset_id>/rename/", rename_view, name="rename-category"),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        jobs = Job.filter_active_or_failed() & Job.filter_visible_to(request.user)
        import_jobs = jobs.filter(kind__startswith="dataset.")
        return super().changelist_view(request, {"jobs": import_jobs, "title": "Data sets"})

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        return upload_dataset_view(request)

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        dataset = self.get_object_or_404(request, object_id)
        form = DatasetForm(request, dataset)
        if response := form.save_if_submitted():
            return response
        category = request.GET.get("category", "")
        annotations = Annotation.objects.defer("segmentation").order_by("pk")
        photos = dataset.photos.order_by("pk")
        if category in dataset.categories:
            annotations = annotations.filter(category=category)
            photos = photos.filter(pk__in=annotations.values("photo"))
        photos = photos.prefetch_related(Prefetch("annotations", annotations))
        return render_page(
            request,
            "datasets/dataset.html",
            dataset.name,
            dataset=dataset,
            object_count=sum(dataset.categories.values()),
            categories=sorted(dataset.categories.items()),
            category=category,
            notes=[
                (note, len(names), names[:MAX_NAMES_PER_NOTE])
                for note, names in sorted(dataset.notes.items())
            ],
            page=Paginator(photos, PHOTOS_PER_PAGE).get_page(request.GET.get("page")),
            studies=Study.filter_visible_to(request.user)
            .filter(dataset=dataset)
            .order_by("-created"),
            form=form,
            may_manage=dataset.is_managed_by(request.user),
        )

    def delete_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        dataset = self.get_object_for_deletion(request, object_id)
        with transaction.atomic():
            list(Dataset.objects.filter(pk=dataset.pk).select_for_update())
            study_count = dataset.studies.count()
            is_training = has_unfinished_model(dataset)
            if request.method == "POST" and not (study_count or is_training):
                discard_dataset(dataset)
                enqueue_job(EraseDataset(dataset.pk, dataset.name), request.user)
                messages.success(request, f"Deleted {dataset}. A worker erases its photos.")
                return redirect("admin:psychophysics_dataset_changelist")
        visible_studies = list(Study.filter_visible_to(request.user).filter(dataset=dataset))
        return render_page(
            request,
            "datasets/delete.html",
            f"Delete {dataset}",
            dataset=dataset,
            studies=visible_studies,
            other_studies=study_count - len(visible_studies),
            training=is_training,
        )
