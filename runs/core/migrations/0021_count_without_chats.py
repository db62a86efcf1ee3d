from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0020_chat_events")]

    operations = [
        migrations.RemoveIndex(
            model_name="run",
            name="runs_by_repository_and_state",
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["state", "id", "kind"], name="runs_by_state"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["repository", "state", "id", "kind"], name="runs_by_repository_and_state"
            ),
        ),
    ]
