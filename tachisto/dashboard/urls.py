from django.contrib import admin
from django.urls import path

from psychophysics.admin.thumbnails import serve_frame_thumbnail
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.views import (
    answer_keys,
    api_token,
    design,
    experiments,
    export,
    home,
    jobs,
    live,
    models,
    participant,
    payments,
    recruiting,
    rehearsal,
    results,
    review,
    sharing,
    stimuli,
    stimulus_results,
    trial_import,
)
from tachisto.export.downloads import download_export_file

STUDY_PREFIX = "admin/studies/<slug:slug>"
PARTICIPANT_PREFIX = f"{STUDY_PREFIX}/live/<int:participant_id>"

urlpatterns = [
    path(f"{STUDY_PREFIX}/stimuli/", stimuli.show_gallery, name="study-gallery"),
    path(f"{STUDY_PREFIX}/stimuli/build/", stimuli.enqueue_build, name="study-build"),
    path(
        f"{STUDY_PREFIX}/stimuli/targets/<int:target_id>/",
        stimuli.drop_or_restore_target,
        name="study-drop",
    ),
    path(
        f"{STUDY_PREFIX}/stimuli/<int:stimulus_id>.jpg",
        admin.site.admin_view(serve_frame_thumbnail, cacheable=True),
        name="study-thumbnail",
    ),
    path(f"{STUDY_PREFIX}/design/", design.edit_design, name="study-design"),
    path(f"{STUDY_PREFIX}/sharing/", sharing.edit_sharing, name="study-sharing"),
    path(f"{STUDY_PREFIX}/recruiting/", recruiting.edit_recruiting, name="study-recruiting"),
    path(
        f"{STUDY_PREFIX}/recruiting/consent/<slug:version>/",
        recruiting.show_consent_text,
        name="study-consent",
    ),
    path(f"{STUDY_PREFIX}/live/", live.show_live_progress, name="study-live"),
    path(f"{PARTICIPANT_PREFIX}/", participant.show_participant, name="study-participant"),
    path(
        f"{PARTICIPANT_PREFIX}/data.json",
        participant.export_participant,
        name="study-participant-data",
    ),
    path(f"{PARTICIPANT_PREFIX}/reopen/", live.reopen_list, name="study-reopen-list"),
    path(f"{STUDY_PREFIX}/keys/", answer_keys.show_answer_keys, name="study-keys"),
    path(f"{STUDY_PREFIX}/keys/synonyms/", answer_keys.update_synonyms, name="study-synonyms"),
    path(
        f"{STUDY_PREFIX}/keys/sources/", answer_keys.change_label_source, name="study-label-sources"
    ),
    path(f"{STUDY_PREFIX}/review/", review.show_review_queue, name="study-review"),
    path(f"{STUDY_PREFIX}/review/log/", review.show_decision_log, name="study-decisions"),
    path(
        f"{STUDY_PREFIX}/review/targets/<int:target_id>/",
        review.submit_decision,
        name="study-decide",
    ),
    path(
        f"{STUDY_PREFIX}/review/log/<int:decision_id>/undo/",
        review.revert_decision,
        name="study-undo",
    ),
    path("admin/import-trials/", trial_import.upload_trials, name="import-trials"),
    path(
        f"{STUDY_PREFIX}/imported/remove/",
        trial_import.remove_imported_trials,
        name="study-remove-imported",
    ),
    path(f"{STUDY_PREFIX}/live/pay.csv", payments.download_pay_list, name="study-pay-list"),
    path(f"{STUDY_PREFIX}/live/payments/", payments.show_payments, name="study-payments"),
    path(
        f"{STUDY_PREFIX}/live/payments/submissions/",
        payments.upload_submissions,
        name="study-submissions",
    ),
    path(f"{STUDY_PREFIX}/results/", results.show_results, name="study-results"),
    path(f"{STUDY_PREFIX}/results/report.html", results.download_report, name="study-report"),
    path(
        f"{STUDY_PREFIX}/results/stimuli/",
        stimulus_results.list_stimulus_results,
        name="study-disagreements",
    ),
    path(
        f"{STUDY_PREFIX}/results/stimuli/<int:stimulus_id>/",
        stimulus_results.show_stimulus_results,
        name="study-stimulus",
    ),
    path(f"{STUDY_PREFIX}/rehearsal/", rehearsal.show_rehearsals, name="study-rehearsal"),
    path("admin/experiments/", experiments.show_experiments, name="experiments"),
    path(f"{STUDY_PREFIX}/models/", models.show_models, name="study-models"),
    path(
        f"{STUDY_PREFIX}/models/remove/<int:model_id>/",
        models.remove_predictions,
        name="study-remove-predictions",
    ),
    path(
        f"{STUDY_PREFIX}/models/<int:stimulus_id>/",
        models.show_model_visualisations,
        name="study-inside",
    ),
    path(f"{STUDY_PREFIX}/export/", export.show_export, name="study-export"),
    path(
        f"{STUDY_PREFIX}/export/<path:name>",
        require_study_access(download_export_file),
        name="study-download",
    ),
    path("admin/jobs/status/", jobs.get_job_statuses, name="job-status"),
    path("admin/jobs/<int:job_id>/", jobs.retry_or_cancel_job, name="job-change"),
    path(f"{STUDY_PREFIX}/", home.redirect_to_default_tab, name="study"),
    path("admin/api-token/", api_token.manage_api_token, name="api-token"),
]
