"""A small table, a toy model whose vectors can be worked out by hand, and pgvector off the path."""

import pytest
from client.conftest import client, run_pgir  # noqa: F401
from embedding.toy import TEXTS, letters
from vectors.conftest import pgvector  # noqa: F401


@pytest.fixture
def bare(client):  # noqa: F811
    """An index in a database without pgvector."""
    rows = [{"id": id, "text": text, "tenant": id % 2} for id, text in TEXTS.items()]
    return client.load("Notes 1", rows, analyzer="simple", fields=["text"])


@pytest.fixture
def notes(bare, pgvector):  # noqa: F811
    return bare


@pytest.fixture
def embedded(notes):
    notes.embed(letters)
    return notes
