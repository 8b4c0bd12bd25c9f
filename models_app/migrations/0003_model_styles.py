from typing import Any

from django.db import migrations, models

RESERVED_NAMES = ("catnet", "cortex")


def store_current_styles(apps: Any, schema_editor: Any) -> None:
    """Store the order from which styles were derived, so that no model changes its style."""
    database = schema_editor.connection.alias
    trained = apps.get_model("models_app", "TrainedModel").objects.using(database)
    sessions = apps.get_model("psychophysics", "ImportedSession").objects.using(database)
    imported = sessions.filter(kind="model", study__isnull=False)
    arrivals = sorted(
        [
            *trained.values_list("created", "pk", "name"),
            *imported.values_list("study__created", "pk", "observer"),
        ]
    )
    names = dict.fromkeys([*RESERVED_NAMES, *(name for *_, name in arrivals)])
    style = apps.get_model("models_app", "ModelStyle")
    style.objects.using(database).bulk_create(
        style(name=name, index=index)
        for index, name in enumerate(names)
        if name not in RESERVED_NAMES
    )


class Migration(migrations.Migration):
    dependencies = [
        ("models_app", "0002_deleted_models_and_fingerprints"),
        ("psychophysics", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelStyle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                (
                    "index",
                    models.PositiveIntegerField(
                        help_text="In the list of chart styles.", unique=True
                    ),
                ),
            ],
        ),
        migrations.RunPython(store_current_styles, migrations.RunPython.noop),
    ]
