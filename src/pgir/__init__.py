"""Exact BM25 search inside PostgreSQL."""

from pgir.errors import Error
from pgir.install import install

__all__ = ["Error", "install"]
