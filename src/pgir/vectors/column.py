"""Getting a table ready for embeddings: pgvector, a column, and the record of the model."""

from contextlib import suppress
from dataclasses import dataclass

from psycopg import errors

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.vectors.attachment import find_attachment, require_attachment

# The most dimensions that pgvector can index.
_MOST_AS_VECTOR = 2000
MOST_AS_HALFVEC = 4000


@dataclass(frozen=True)
class Target:
    """Where an index's embeddings go, and what makes them."""

    index: str
    table: str
    column: str
    metric: str
    model: str
    query_prefix: str
    passage_prefix: str


def prepare_column(cursor: Cursor, target: Target, dimensions: int, replace: bool) -> None:
    """Call it in a transaction: a refusal may come after the first changes."""
    pgvector = provide_pgvector(cursor)
    kind = column_type(dimensions)
    column = quote_name(target.column)
    before = find_attachment(cursor, target.index)
    if before and before.embedding != target.column:
        before = None
    if before and before.model and replace:
        kind = kind if before.type == "vector" else before.type
        cursor.execute("SELECT pgir.detach_vectors($1)", [target.index])
        cursor.execute(
            f"ALTER TABLE {target.table} ALTER {column}"
            f" TYPE {pgvector}.{kind}({dimensions}) USING NULL"
        )
        before = None
    elif before is None:
        cursor.execute(
            f"ALTER TABLE {target.table} ADD IF NOT EXISTS {column} {pgvector}.{kind}({dimensions})"
        )
    if before is None:
        cursor.execute(
            "SELECT pgir.attach_vectors($1, $2, $3, method => 'none')",
            [target.index, target.column, target.metric],
        )
    _refuse_a_misfit(cursor, target, dimensions)
    cursor.execute(
        "SELECT pgir.set_embedding_model($1, $2, $3, $4, clear_on_change => $5)",
        [
            target.index,
            target.model,
            target.query_prefix,
            target.passage_prefix,
            before.clear_on_change if before and before.model else True,
        ],
    )


def column_type(dimensions: int) -> str:
    return "halfvec" if _MOST_AS_VECTOR < dimensions <= MOST_AS_HALFVEC else "vector"


def provide_pgvector(cursor: Cursor) -> str:
    """Its schema, as written in SQL."""
    with (
        suppress(errors.InsufficientPrivilege, errors.UndefinedFile, errors.FeatureNotSupported),
        cursor.connection.transaction(),
    ):
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    cursor.execute("SELECT pgir.require_vectors()")
    query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
    return str(fetch_value(cursor, query))


def _refuse_a_misfit(cursor: Cursor, target: Target, dimensions: int) -> None:
    attached = require_attachment(cursor, target.index)
    is_other = (attached.model, attached.passage_prefix) != (target.model, target.passage_prefix)
    # Counted in SQL, which also sees the rows that a forced policy hides from the owner.
    count = "SELECT pgir.count_embeddings($1)"
    if is_other and fetch_value(cursor, count, target.index):
        if attached.model is None:
            raise InputError(
                f'column "{target.column}" holds vectors, but their model is not recorded',
                "Record it with set_embedding_model, or name a new column with --column.",
            )
        raise InputError(
            f'column "{target.column}" holds embeddings by model "{attached.model}"'
            f" with passage prefix {attached.passage_prefix!r}, which cannot be mixed with others",
            "To discard them and embed every row again, pass --replace.",
        )
    if attached.dimensions not in (None, dimensions):
        raise InputError(
            f'the model makes {dimensions} dimensions, but column "{target.column}"'
            f" has {attached.dimensions}",
            "Name a new column with --column.",
        )
