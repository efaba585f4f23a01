"""Exact BM25 search inside PostgreSQL."""

from pgir.autogenerate import include_name
from pgir.database import Database, IndexInfo, Token, connect
from pgir.errors import DatabaseError, Error, InputError, ServerError
from pgir.index import Index
from pgir.install import install
from pgir.models import bim, bm25, dirichlet, jelinek_mercer, tfidf
from pgir.results import Hit, Problem, Stats, TermScore

__all__ = [
    "Database",
    "DatabaseError",
    "Error",
    "Hit",
    "Index",
    "IndexInfo",
    "InputError",
    "Problem",
    "ServerError",
    "Stats",
    "TermScore",
    "Token",
    "bim",
    "bm25",
    "connect",
    "dirichlet",
    "include_name",
    "install",
    "jelinek_mercer",
    "tfidf",
]
