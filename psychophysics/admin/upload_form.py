"""The admin form that uploads a zip archive of images."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from psychophysics.admin.fields import convert_to_validation_error
from psychophysics.admin.pages import render_page
from psychophysics.datasets import limits
from psychophysics.datasets.sources import ArchiveSource
from psychophysics.datasets.staging import check_dataset_name
from psychophysics.datasets.uploads import MANIFEST_SUFFIXES, ImportUpload
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Job


class SizeLimitedFileField(forms.FileField):
    """A file field with a size limit, which the page's script also checks before the upload."""

    def __init__(self, max_bytes: int, accept: str, **options: Any) -> None:
        self.max_bytes = max_bytes
        self.size_error_message = (
            f"This file is over the limit of {max_bytes // limits.GIB} GiB. "
            "Import it on the command line."
        )
        attributes = {
            "accept": accept,
            "data-most-bytes": max_bytes,
            "data-refusal": self.size_error_message,
        }
        super().__init__(widget=forms.FileInput(attributes), **options)

    def validate(self, file: UploadedFile | None) -> None:
        super().validate(file)
        if file and (file.size or 0) > self.max_bytes:
            raise forms.ValidationError(self.size_error_message)


class UploadForm(forms.Form):
    name = forms.CharField(max_length=50, help_text="Letters, digits, - and _.")
    archive = SizeLimitedFileField(
        limits.MAX_UPLOAD_BYTES,
        ".zip",
        label="Pictures",
        help_text=f"A zip file of up to {limits.MAX_UPLOAD_BYTES // limits.GIB} GiB.",
    )
    list_file = SizeLimitedFileField(
        limits.MAX_COCO_FILE_BYTES,
        ",".join(MANIFEST_SUFFIXES),
        required=False,
        label="Annotation file or manifest",
        help_text="Leave it out if it is in the zip, or if the zip has a folder per category.",
    )
    category_attribute = forms.CharField(
        required=False,
        max_length=200,
        help_text="Only for a VIA file with several attributes: the one that holds the category.",
    )
    credit = forms.CharField(
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
        help_text="Where the pictures come from, and on what terms. Exports repeat it.",
    )
    boxes_on = forms.ChoiceField(
        required=False,
        label="Boxes on",
        help_text="This matters only for photos that a camera marked as turned (EXIF).",
        choices=[
            ("", "Whichever the listed sizes and boxes show"),
            ("upright", "The upright photo"),
            ("stored", "The stored pixels"),
        ],
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        with convert_to_validation_error():
            check_dataset_name(name)
        if Job.objects.filter(state__in=Job.ACTIVE, title=f"Import {name}").exists():
            raise forms.ValidationError(f"{name} is being imported. Choose another name.")
        return name

    def clean_archive(self) -> Any:
        archive = self.cleaned_data["archive"]
        with convert_to_validation_error():
            ArchiveSource(archive, archive.name)
        return archive


def upload_dataset_view(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            return _enqueue_import(request, form.cleaned_data)
        except OSError as error:
            form.add_error(
                "archive", f"Cannot store it: {error.strerror}. Fix that, and send it again."
            )
    return render_page(request, "datasets/upload.html", "Add images", form=form)


def _enqueue_import(request: HttpRequest, form_data: dict[str, Any]) -> HttpResponse:
    import_job = ImportUpload(
        name=form_data["name"],
        owner_id=request.user.pk,
        credit=form_data["credit"],
        boxes_on=form_data["boxes_on"] or None,
        category_attribute=form_data["category_attribute"],
        archive_name=form_data["archive"].name,
        list_name=form_data["list_file"].name if form_data["list_file"] else "",
    )
    import_job.store_upload(form_data["archive"], form_data["list_file"])
    enqueue_job(import_job, request.user)
    messages.success(request, f"Uploaded. {import_job.name} joins this list once it is imported.")
    return redirect("admin:psychophysics_dataset_changelist")
