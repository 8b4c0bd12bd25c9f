import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def mark_erasures(apps: Apps, schema_editor: object) -> None:
    """Only a participant's own withdrawal kept the recruiter's name."""
    apps.get_model("psychophysics", "Withdrawal").objects.filter(recruiter="").update(
        is_erasure=True
    )


class Migration(migrations.Migration):
    dependencies = [
        ("psychophysics", "0004_study_quota"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="browser_number",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="answer",
            name="reported_flag",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="The browser's own flag, while `flag` is `repeat`.",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="shown_at",
            field=models.DateTimeField(
                blank=True, help_text="Stored only after a change of browser.", null=True
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="cancelled_withdrawal",
            field=models.PositiveIntegerField(
                db_default=0, default=0, help_text="Withdrawal requests up to this number are void."
            ),
        ),
        migrations.AddField(
            model_name="withdrawal",
            name="is_erasure",
            field=models.BooleanField(default=False, help_text="A researcher erased them."),
        ),
        migrations.AlterField(
            model_name="answer",
            name="flag",
            field=models.CharField(
                blank=True,
                choices=[
                    ("timing", "A frame lasted longer or shorter than planned"),
                    ("hidden", "The page was hidden"),
                    ("interrupted", "The page closed before an answer"),
                    ("refused", "The server refused the record"),
                    ("repeat", "Another browser may have shown this trial before"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="BrowserSession",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(help_text="0 for the browser that gave consent."),
                ),
                ("token_digest", models.CharField(max_length=64, unique=True)),
                ("started", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "unconfirmed_until",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="It may have shown positions below this without reporting them.",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="browser_sessions",
                        to="psychophysics.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RepeatAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.PositiveIntegerField(help_text="Its place in the trial list, from 0."),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "flag",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("timing", "A frame lasted longer or shorter than planned"),
                            ("hidden", "The page was hidden"),
                            ("interrupted", "The page closed before an answer"),
                            ("refused", "The server refused the record"),
                            ("repeat", "Another browser may have shown this trial before"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "first_key_ms",
                    models.FloatField(blank=True, help_text="From the picture's onset.", null=True),
                ),
                (
                    "submit_ms",
                    models.FloatField(blank=True, help_text="From the picture's onset.", null=True),
                ),
                (
                    "timing",
                    models.JSONField(
                        default=list,
                        help_text="Per frame: requested_ms, planned_ms and measured_ms.",
                    ),
                ),
                (
                    "display",
                    models.JSONField(
                        blank=True,
                        help_text="refresh_hz, scale, pixel_ratio, fullscreen and pixels_per_degree, as shown.",
                        null=True,
                    ),
                ),
                ("received", models.DateTimeField(auto_now_add=True)),
                ("browser_number", models.PositiveIntegerField(db_default=0, default=0)),
                (
                    "shown_at",
                    models.DateTimeField(
                        blank=True, help_text="Stored only after a change of browser.", null=True
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="repeat_answers",
                        to="psychophysics.participant",
                    ),
                ),
                (
                    "stimulus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="repeat_answers",
                        to="psychophysics.stimulus",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("participant", "position", "browser_number"),
                        name="one_repeat_per_browser",
                    )
                ],
            },
        ),
        migrations.RunPython(mark_erasures, migrations.RunPython.noop),
    ]
