"""Exact BM25 search inside PostgreSQL."""

from importlib import import_module
from typing import TYPE_CHECKING

from pgir.autogenerate import include_name
from pgir.client.models import bim, bm25, dirichlet, jelinek_mercer, tfidf
from pgir.client.results import (
    Hit,
    HybridHit,
    Neighbour,
    Problem,
    Stats,
    Suggestion,
    TermScore,
    TopTerm,
)
from pgir.database import Database, IndexInfo, Token, connect
from pgir.errors import DatabaseError, Error, InputError, ServerError
from pgir.index import Index
from pgir.install import install
from pgir.vectors.attachment import Attachment
from pgir.vectors.pretrained import load_model

if TYPE_CHECKING:
    from pgir import sa as sa
else:

    def __getattr__(name: str) -> object:
        # SQLAlchemy takes longer to import than a search from the command line takes in all.
        if name == "sa":
            return import_module("pgir.sa")
        raise AttributeError(f"module 'pgir' has no attribute {name!r}")


__all__ = [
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
    "Problem",
    "ServerError",
    "Stats",
    "Suggestion",
    "TermScore",
    "Token",
    "TopTerm",
    "bim",
    "bm25",
    "connect",
    "dirichlet",
    "include_name",
    "install",
    "jelinek_mercer",
    "load_model",
    "tfidf",
]
