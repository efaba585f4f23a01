"""The application's one table, and how to reach its database."""

import os

from pgvector.sqlalchemy import VECTOR
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

URL = "postgresql+psycopg://"
CONNECT_ARGS = conninfo_to_dict(os.environ["PGIR_DSN"])
MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Base(DeclarativeBase):
    pass


class Chunk(Base):
    __tablename__ = "chunks"

    id: Mapped[int] = mapped_column(primary_key=True)
    tenant: Mapped[int] = mapped_column(index=True)
    body: Mapped[str] = mapped_column(Text)
    # Deferred, so that loading a chunk does not fetch its 384 numbers.
    embedding: Mapped[list[float] | None] = mapped_column(VECTOR(384), deferred=True)
