"""Chunks of text, searchable by their words and by their meaning."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import VECTOR

import pgir

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    op.create_table(
        "chunks",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Integer, nullable=False, index=True),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("embedding", VECTOR(384)),
    )
    db = pgir.connect(op.get_bind())
    db.install()
    chunks = db.create_index("chunks", ["body"])
    chunks.attach_vectors("embedding")
    chunks.set_embedding_model("sentence-transformers/all-MiniLM-L6-v2")


def downgrade() -> None:
    pgir.connect(op.get_bind()).drop_index("chunks")
    op.drop_table("chunks")
