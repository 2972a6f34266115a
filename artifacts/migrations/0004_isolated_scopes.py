from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("artifacts", "0003_skill_use_and_first_event"),
    ]

    operations = [
        migrations.AddField(
            model_name="scope",
            name="is_isolated",
            field=models.BooleanField(
                db_default=False, default=False, help_text="An experiment's scope, which nobody can enter."
            ),
        ),
    ]
