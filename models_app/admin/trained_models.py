"""Admin views that list, train, import, show and delete models."""

from io import BytesIO
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path

from models_app.jobs.deletion import delete_model, list_model_jobs, list_own_studies
from models_app.jobs.evaluation import EvaluateModel
from models_app.jobs.training import TrainModel
from models_app.models import TrainedModel
from psychophysics.admin.base import OwnedAdmin, SharingForm
from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Job, Study

CHANGE_URL_NAME = "admin:models_app_trainedmodel_change"


@admin.register(TrainedModel)
class TrainedModelAdmin(OwnedAdmin):
    list_display = ("name", "kind", "dataset", "is_ready", "validation", "owner", "created_date")
    list_select_related = ("owner", "dataset")  # type: ignore[assignment]
    search_fields = ("name", "kind")
    list_before_template = "models/above_list.html"  # type: ignore[assignment]

    @admin.display(description="Validation accuracy")
    def validation(self, model: TrainedModel) -> str:
        return "-" if model.validation_accuracy is None else f"{model.validation_accuracy:.3f}"

    def get_urls(self) -> list[URLPattern]:
        download_view = self.admin_site.admin_view(self.download_file)
        file_pattern = path("<int:model_id>/files/<str:name>", download_view, name="model-file")
        return [file_pattern, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        jobs = (Job.filter_active_or_failed() & Job.filter_visible_to(request.user)).filter(
            arguments__has_key="model_id"
        )
        return super().changelist_view(request, {"jobs": jobs, "title": "Models"})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        from models_app.admin.forms import ModelImportForm, ModelTrainingForm

        user, action = request.user, request.POST.get("do")
        initial = {"study": request.GET.get("study")}
        training_form = ModelTrainingForm(
            user, request.POST if action == "train" else None, initial=initial
        )
        import_form = ModelImportForm(
            user, *([request.POST, request.FILES] if action == "import" else [])
        )
        if import_form.is_valid():
            return redirect(CHANGE_URL_NAME, import_form.model.pk)
        if training_form.is_valid():
            model, study = training_form.model, training_form.cleaned_data["study"]
            enqueue_job(
                EvaluateModel(model.pk, study.pk) if study else TrainModel(model.pk), user, study
            )
            return redirect(CHANGE_URL_NAME, model.pk)
        return render_page(
            request, "models/new.html", "Add a model", train=training_form, upload=import_form
        )

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        from models_app.observers.registry import get_model_spec

        model = self.get_object_or_404(request, object_id)
        if request.POST.get("do") == "resume":
            enqueue_job(TrainModel(model.pk), request.user)
            return redirect(request.path)
        form = SharingForm(request, model)
        if response := form.save_if_submitted():
            return response
        try:
            spec = get_model_spec(model.kind)
        except UserError:  # its package is no longer installed
            spec = None
        fields = spec.settings_class.model_fields if spec else {}
        evaluated_studies = Study.filter_visible_to(request.user).filter(
            targets__stimuli__predictions__model=model
        )
        return render_page(
            request,
            "models/model.html",
            model.name,
            model=model,
            kind=spec,
            jobs=list_model_jobs(model) & Job.filter_visible_to(request.user),
            settings=[
                (name, model.settings[name], field.description or "")
                for name, field in fields.items()
                if name in model.settings
            ],
            libraries=sorted(model.provenance.get("libraries", {}).items()),
            dataset_name=model.provenance.get("data set"),
            held_out=model.provenance.get("validation photos"),
            studies=evaluated_studies.annotate(answers=Count("targets__stimuli")).order_by("slug"),
            form=form,
            may_manage=model.is_managed_by(request.user),
        )

    def download_file(self, request: HttpRequest, model_id: int, name: str) -> FileResponse:
        from models_app.jobs.transfer import export_model

        try:
            data = export_model(self.get_object_or_404(request, str(model_id)))[name]
        except (UserError, KeyError) as error:
            raise Http404 from error
        return FileResponse(BytesIO(data), as_attachment=True, filename=name)

    def delete_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        model = self.get_object_for_deletion(request, object_id)
        if request.method != "POST":
            is_own = Q(stimulus__target__study__in=list_own_studies(request.user))
            counts = model.predictions.aggregate(
                answers=Count("pk", filter=is_own),
                studies=Count("stimulus__target__study", distinct=True, filter=is_own),
                other_study_count=Count("stimulus__target__study", distinct=True, filter=~is_own),
            )
            return render_page(
                request, "models/delete.html", f"Delete {model}", model=model, **counts
            )
        delete_model(model, request.user)
        messages.success(request, f"Deleted {model}.")
        return redirect("admin:models_app_trainedmodel_changelist")
