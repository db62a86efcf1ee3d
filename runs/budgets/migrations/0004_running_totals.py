from decimal import Decimal

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0003_spend_of_earlier_runs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Total",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                ("repository_id", models.BigIntegerField()),
                ("user_id", models.BigIntegerField()),
                ("cost_usd", models.DecimalField(decimal_places=8, default=Decimal("0"), max_digits=20)),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="summed",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("summed", False)),
                fields=["month", "repository_id", "user_id", "status", "cost_usd"],
                name="unsummed_calls",
            ),
        ),
        migrations.AddConstraint(
            model_name="total",
            constraint=models.UniqueConstraint(
                fields=("month", "repository_id", "user_id"), name="one_total"
            ),
        ),
    ]
