import tomllib
from typing import Any

from django.db import migrations, models


def delete_outdated_inspections(apps: Any, schema_editor: Any) -> None:
    """Delete the inspections whose three stored answers may lack the model's answer.

    Those are the inspections of a forced choice, and those with a tie. They are redrawn on demand.
    """
    database = schema_editor.connection.alias
    inspections = apps.get_model("models_app", "Inspection").objects.using(database)
    studies = apps.get_model("psychophysics", "Study").objects.using(database)
    for study_id, design_toml in studies.values_list("pk", "design_toml"):
        if tomllib.loads(design_toml).get("procedure", {}).get("answers") == "choice":
            inspections.filter(stimulus__target__study=study_id).delete()
    tied_ids = [
        pk
        for pk, panels in inspections.values_list("pk", "panels").iterator(20)
        if panels and len(top := panels[-1]["answers"]) > 1 and top[0][1] == top[1][1]
    ]
    for pk in tied_ids:
        inspections.filter(pk=pk).delete()


class Migration(migrations.Migration):
    dependencies = (("models_app", "0001_initial"),)

    operations = (
        migrations.AddField(
            model_name="seenphoto",
            name="fingerprint",
            field=models.TextField(blank=True, default="", help_text="Finds its near-duplicates."),
        ),
        migrations.AddField(
            model_name="trainedmodel",
            name="is_deleted",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.RunPython(delete_outdated_inspections, migrations.RunPython.noop),
    )
