"""The Models tab, and the visualisations of each model's processing of one stimulus."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods

from models_app.answers import AnswerRanker
from models_app.caveats import list_training_caveats
from models_app.jobs.deletion import delete_predictions
from models_app.jobs.visualisation import VisualiseModels
from models_app.models import Inspection, Prediction, TrainedModel
from psychophysics.admin.pages import render_page
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Job, Stimulus, Study
from tachisto.dashboard.access import require_study_access

MAX_DISPLAYED_ANSWERS = 3


@require_study_access
def show_models(request: HttpRequest, study: Study) -> HttpResponse:
    from tachisto.dashboard.forms.models import EvaluationForm

    source_study = study.source_study
    form = EvaluationForm(request.user, study, request.POST or None)
    if form.is_valid():
        form.enqueue_evaluation()
        return redirect(request.path)
    stimuli = source_study.get_main_stimuli()
    evaluated_models = TrainedModel.objects.filter(predictions__stimulus__in=stimuli)
    models = evaluated_models.annotate(answers=Count("predictions")).order_by("name")
    return render_page(
        request,
        "models/tab.html",
        f"Models on {study}",
        study=study,
        form=form,
        models=[(model, list_training_caveats(model, study)) for model in models],
        may_remove=study == source_study and study.is_managed_by(request.user),
        visible={model.pk for model in form.models.values()},
        stimulus_count=stimuli.count(),
        example=study.get_main_stimuli().first(),
    )


@require_study_access
@require_http_methods(["GET", "POST"])
def remove_predictions(request: HttpRequest, study: Study, model_id: int) -> HttpResponse:
    study.require_manager(request.user, "remove a model's answers from it")
    predictions = Prediction.objects.filter(model=model_id, stimulus__target__study=study)
    model = TrainedModel.objects.filter(pk=model_id).first()
    if model and (answer_count := predictions.count()):
        if request.method == "GET":
            title = f"Remove {model} from {study}"
            context = {"study": study, "model": model, "answer_count": answer_count}
            return render_page(request, "models/remove.html", title, **context)
        delete_predictions(model, Study.objects.filter(pk=study.pk))
        messages.success(request, f"Removed the answers of {model} from {study}.")
    return redirect("study-models", study.slug)


@require_study_access
def show_model_visualisations(request: HttpRequest, study: Study, stimulus_id: int) -> HttpResponse:
    study_stimuli = Stimulus.objects.filter(target__study=study).select_related("target")
    requested_stimulus = get_object_or_404(study_stimuli, pk=stimulus_id)
    source_stimulus = study.find_source_stimulus(requested_stimulus) or requested_stimulus
    job_definition = VisualiseModels(source_stimulus.pk)
    if pending_steps := job_definition.list_pending_steps():
        last_job = Job.objects.filter(arguments__stimulus_id=source_stimulus.pk, study=study).last()
        # A job that failed or was cancelled restarts only on an explicit POST.
        if request.method == "POST" or last_job is None or last_job.state == Job.State.DONE:
            enqueue_job(job_definition, request.user, study)
    if request.method == "POST":
        return redirect(request.path)
    main_stimuli = study.get_main_stimuli()
    stored_inspections = Inspection.objects.filter(stimulus=source_stimulus).select_related("model")
    inspections, ranker = list(stored_inspections.order_by("model__name")), AnswerRanker(study)
    for inspection in inspections:
        for panel in inspection.panels:
            if probabilities := dict(panel["answers"]):
                ranked_answers = ranker.rank_answers(probabilities, source_stimulus.pk)
                panel["answers"] = ranked_answers[:MAX_DISPLAYED_ANSWERS]
    return render_page(
        request,
        "models/inside.html",
        "Inside the models",
        study=study,
        stimulus=requested_stimulus,
        conditions=study_stimuli.filter(target=requested_stimulus.target).order_by("pk"),
        next_target=main_stimuli.filter(
            target__gt=requested_stimulus.target_id, condition=requested_stimulus.condition
        ).first(),
        inspections=inspections,
        waiting=len(pending_steps),
    )
