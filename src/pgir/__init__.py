"""Exact BM25 search inside PostgreSQL."""

from pgir.autogenerate import include_name
from pgir.database import Database, IndexInfo, Token, connect
from pgir.errors import DatabaseError, Error, InputError, ServerError
from pgir.index import Hit, Index, Problem, Stats, TermScore
from pgir.install import install
from pgir.models import bm25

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
    "bm25",
    "connect",
    "include_name",
    "install",
]
