"""Migration operations that index a model, and a manager that searches it."""

from pgir.extras import require

require("django")

from pgir.integrations.django.operations import AlterSearchIndex, CreateSearchIndex, DropSearchIndex
from pgir.integrations.django.querysets import SearchManager, SearchQuerySet
from pgir.integrations.django.schema import follow_migrations

follow_migrations()

__all__ = [
    "AlterSearchIndex",
    "CreateSearchIndex",
    "DropSearchIndex",
    "SearchManager",
    "SearchQuerySet",
]
