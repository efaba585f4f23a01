from django.db import migrations

from pgir.integrations.django import CreateSearchIndex


class Migration(migrations.Migration):
    dependencies = [("news", "0001_initial")]
    operations = [
        CreateSearchIndex("Article", ["title", "body"], weights=[2, 1], attributes=["author"])
    ]
