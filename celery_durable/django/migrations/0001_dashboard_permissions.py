from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    operations = (
        migrations.CreateModel(
            name="Dashboard",
            fields=[("id", models.AutoField(primary_key=True, serialize=False))],
            options={
                "managed": False,
                "base_manager_name": "objects",
                "default_permissions": (),
                "permissions": (
                    ("view_dashboard", "Can view executions and events"),
                    ("act_on_dashboard", "Can send events, cancel and retry"),
                ),
            },
        ),
    )
