"""Migration operations that index a model, and a manager that searches it."""

from pgir.extras import require

require("django")

from django.db.models.signals import post_migrate

from pgir.integrations.django.operations import AlterSearchIndex, CreateSearchIndex, DropSearchIndex
from pgir.integrations.django.querysets import SearchManager, SearchQuerySet
from pgir.integrations.django.schema import follow_migrations
from pgir.integrations.django.unmigrated import index_unmigrated_app

follow_migrations()
post_migrate.connect(index_unmigrated_app)

__all__ = [
    "AlterSearchIndex",
    "CreateSearchIndex",
    "DropSearchIndex",
    "SearchManager",
    "SearchQuerySet",
]
