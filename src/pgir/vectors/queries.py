"""Embedding a query as the index's own rows were embedded."""

from pgir.client.connections import cursor_on
from pgir.errors import InputError
from pgir.index import Index
from pgir.vectors.attachment import require_attachment
from pgir.vectors.encoders import encode, open_encoder


def embed_queries(index: Index, texts: list[str]) -> list[list[float]]:
    """Even with no texts, this raises unless the model is there."""
    with cursor_on(index.connection) as cursor:
        attached = require_attachment(cursor, index.name)
    encoder = index.encoder or (open_encoder(attached.model) if attached.model else None)
    if encoder is None:
        raise InputError(
            f'index "{index.name}" has no recorded model to embed the text with',
            "Pass a vector, or record the column's model with set_embedding_model.",
        )
    prefix = attached.query_prefix or ""
    return encode(encoder, [prefix + text for text in texts]) if texts else []
