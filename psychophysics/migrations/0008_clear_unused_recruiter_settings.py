from typing import Any

from django.db import migrations


def clear_unused_settings(apps: Any, schema_editor: Any) -> None:
    """Remove what an earlier choice of recruiter left behind."""
    settings = apps.get_model("psychophysics", "Recruiting").objects
    settings.filter(recruiter="prolific").update(exit_url="")
    settings.filter(recruiter="sona").update(done_code="", no_consent_code="", unfit_code="")


class Migration(migrations.Migration):
    dependencies = [("psychophysics", "0007_stored_labels_and_decisions")]

    operations = [migrations.RunPython(clear_unused_settings, migrations.RunPython.noop)]
