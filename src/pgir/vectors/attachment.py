"""An index's vector column, as the database records it."""

from dataclasses import dataclass, fields

from pgir.client.connections import Cursor


@dataclass(slots=True)
class Attachment:
    """A row of the view `pgir.vectors`."""

    source: str
    embedding: str
    type: str
    dimensions: int | None
    metric: str
    method: str
    index: str | None
    model: str | None
    query_prefix: str | None
    passage_prefix: str | None
    clear_on_change: bool


_COLUMNS = ", ".join(field.name for field in fields(Attachment))


def find_attachment(cursor: Cursor, name: str) -> Attachment | None:
    row = cursor.execute(f"SELECT {_COLUMNS} FROM pgir.vectors WHERE name = $1", [name]).fetchone()
    return Attachment(*row) if row else None


def require_attachment(cursor: Cursor, name: str) -> Attachment:
    while (attached := find_attachment(cursor, name)) is None:
        # This raises, and says whether pgvector or the column is missing.
        cursor.execute("SELECT pgir.require_vectors($1)", [name])
    return attached
