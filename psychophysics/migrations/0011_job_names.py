"""Store each job's registered name in place of its class's import path."""

from typing import Any

from django.db import migrations, models

JOB_NAMES = {
    "psychophysics.building.studies.BuildStudy": "build_study",
    "psychophysics.importing.coco.ImportCoco": "dataset.import_coco",
    "psychophysics.importing.download.DownloadCoco": "dataset.download_coco",
    "psychophysics.importing.images.ImportImages": "dataset.import_images",
    "psychophysics.importing.uploads.ImportUpload": "dataset.import_upload",
    "psychophysics.importing.work.EraseDataset": "dataset.erase",
    "models_app.running.training.TrainModel": "train_model",
    "models_app.running.evaluation.Evaluate": "evaluate_model",
    "models_app.running.inspection.Inspect": "visualise_models",
    "models_app.rehearsal.copies.Rehearse": "rehearse_study",
}


def replace_paths_with_names(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("psychophysics", "Job").objects
    for class_path, name in JOB_NAMES.items():
        jobs.filter(kind=class_path).update(kind=name)


def replace_names_with_paths(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("psychophysics", "Job").objects
    for class_path, name in JOB_NAMES.items():
        jobs.filter(kind=name).update(kind=class_path)


class Migration(migrations.Migration):
    dependencies = [("psychophysics", "0010_submissions")]

    operations = [
        migrations.AlterField(
            "job", "kind", models.CharField(max_length=200, help_text="Its registered name.")
        ),
        migrations.RunPython(replace_paths_with_names, replace_names_with_paths),
    ]
