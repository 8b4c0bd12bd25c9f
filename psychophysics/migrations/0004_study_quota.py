from typing import Any

from django.db import migrations, models


def copy_list_counts(apps: Any, schema_editor: Any) -> None:
    """A study with more than one rotation of lists had its quota set to that count."""
    studies = apps.get_model("psychophysics", "Study").objects
    for study in studies.annotate(list_count=models.Count("trial_lists")):
        if study.list_count > study.lists_per_rotation:
            studies.filter(pk=study.pk).update(quota=study.list_count)


class Migration(migrations.Migration):
    dependencies = [("psychophysics", "0003_annotation_target_name")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="quota",
            field=models.PositiveIntegerField(
                db_default=0,
                default=0,
                editable=False,
                help_text="The participant count that was requested; 0 if none was.",
            ),
        ),
        migrations.RunPython(copy_list_counts, migrations.RunPython.noop),
    ]
