"""An index's vector column, as the database records it."""

from pgir.client.connections import Cursor
from pgir.client.results import Attachment
from pgir.client.upkeep import FIND_ATTACHMENT


def find_attachment(cursor: Cursor, name: str) -> Attachment | None:
    row = cursor.execute(FIND_ATTACHMENT, [name]).fetchone()
    return Attachment(*row) if row else None


def require_attachment(cursor: Cursor, name: str) -> Attachment:
    while (attached := find_attachment(cursor, name)) is None:
        # This raises, and says whether pgvector or the column is missing.
        cursor.execute("SELECT pgir.require_vectors($1)", [name])
    return attached
