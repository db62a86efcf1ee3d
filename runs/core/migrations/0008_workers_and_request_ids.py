from django.conf import settings
from django.db import migrations, models

import runs.core.request_ids


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0003_spend_of_earlier_runs"),
        ("core", "0007_schedulers"),
        ("repos", "0003_own_rules"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="request_id",
            field=models.CharField(
                blank=True, db_default="", default=runs.core.request_ids.current_request_id, max_length=64
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="held_by",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AddField(
            model_name="run",
            name="request_id",
            field=models.CharField(
                blank=True, db_default="", default=runs.core.request_ids.current_request_id, max_length=64
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="config_problem",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="worker",
            name="sandbox_slots",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="worker",
            name="sandbox_slots_in_use",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="worker",
            name="started_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="worker",
            name="threads",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="worker",
            name="version",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["state_since"], name="runs_by_last_move"),
        ),
    ]
