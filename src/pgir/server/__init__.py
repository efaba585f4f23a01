"""The embedded server: a private PostgreSQL, downloaded and started on demand."""

from pgir.server.cluster import Server

__all__ = ["Server"]
