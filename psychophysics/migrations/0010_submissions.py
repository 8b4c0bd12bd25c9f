import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("psychophysics", "0009_imported_order_and_pseudonyms"),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "participant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="submission",
                        serialize=False,
                        to="psychophysics.participant",
                    ),
                ),
                ("submission_id", models.CharField(max_length=100)),
                (
                    "status",
                    models.CharField(
                        help_text="In lower case, such as `timed out`.", max_length=100
                    ),
                ),
            ],
        ),
    ]
