from django.db import migrations, models


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel(
            "Author",
            [
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            "Article",
            [
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=100, db_column="headline")),
                ("body", models.TextField()),
                ("year", models.IntegerField()),
                ("author", models.ForeignKey("news.Author", models.CASCADE)),
            ],
        ),
    ]
