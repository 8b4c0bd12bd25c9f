from django.apps import AppConfig
from django.db.models.signals import post_delete

from psychophysics.answer_keys.signals import answer_keys_changed
from psychophysics.jobs.registry import register_job


class PsychophysicsConfig(AppConfig):
    name = "psychophysics"
    verbose_name = "Lab"

    def ready(self) -> None:
        # These import models, which cannot be loaded before the apps are.
        from psychophysics.frame_storage import schedule_frame_cleanup
        from psychophysics.participation.assignment import on_answer_keys_changed

        answer_keys_changed.connect(on_answer_keys_changed)
        post_delete.connect(schedule_frame_cleanup, self.get_model("Study"))
        register_job("build_study", "psychophysics.building.studies.BuildStudy")
        register_job("dataset.import_coco", "psychophysics.datasets.coco.ImportCoco")
        register_job("dataset.download_coco", "psychophysics.datasets.download.DownloadCoco")
        register_job("dataset.import_images", "psychophysics.datasets.images.ImportImages")
        register_job("dataset.import_upload", "psychophysics.datasets.uploads.ImportUpload")
        register_job("dataset.erase", "psychophysics.datasets.jobs.EraseDataset")
