"""Exact BM25 search inside PostgreSQL."""

from importlib import import_module
from typing import TYPE_CHECKING

from pgir.asynchronous import AsyncDatabase, AsyncIndex, connect_async
from pgir.autogenerate import include_name
from pgir.client.models import bim, bm25, dirichlet, in_expb2, jelinek_mercer, tfidf
from pgir.client.results import (
    Attachment,
    Hit,
    HybridHit,
    IndexInfo,
    Neighbour,
    Page,
    PageHit,
    Problem,
    Progress,
    Range,
    Stats,
    Suggestion,
    TermScore,
    Token,
    TopTerm,
)
from pgir.database import Database, connect
from pgir.encoders.pretrained import load_model
from pgir.errors import DatabaseError, Error, InputError, ServerError
from pgir.index import Index
from pgir.install import install

if TYPE_CHECKING:
    from pgir import sa as sa
else:

    def __getattr__(name: str) -> object:
        # SQLAlchemy takes longer to import than a search from the command line takes in all.
        if name == "sa":
            return import_module("pgir.sa")
        raise AttributeError(f"module 'pgir' has no attribute {name!r}")


__all__ = [
    "AsyncDatabase",
    "AsyncIndex",
    "Attachment",
    "Database",
    "DatabaseError",
    "Error",
    "Hit",
    "HybridHit",
    "Index",
    "IndexInfo",
    "InputError",
    "Neighbour",
    "Page",
    "PageHit",
    "Problem",
    "Progress",
    "Range",
    "ServerError",
    "Stats",
    "Suggestion",
    "TermScore",
    "Token",
    "TopTerm",
    "bim",
    "bm25",
    "connect",
    "connect_async",
    "dirichlet",
    "include_name",
    "in_expb2",
    "install",
    "jelinek_mercer",
    "load_model",
    "tfidf",
]
