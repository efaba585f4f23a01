"""Filling a vector column, a batch at a time, and indexing it."""

import json
import math
import sys

from tqdm import tqdm

from pgir.client.connections import cursor_on, fetch_all, fetch_value, quote_name, transaction_on
from pgir.client.handle import IndexHandle
from pgir.encoders import Encoder, Model, encode, model_name, open_encoder
from pgir.encoders.pretrained import DEFAULT_MODEL
from pgir.errors import InputError
from pgir.vectors.attachment import find_attachment, require_attachment
from pgir.vectors.column import MOST_AS_HALFVEC, Target, prepare_column
from pgir.vectors.prefixes import known_prefixes

_METHODS = ("hnsw", "ivfflat", "none")
_BATCH_SIZE = 128
# How far one model's vector for a text may move between runs, as a share of its length.
_ROUNDING = 0.2


def embed(
    index: IndexHandle,
    model: Model | None,
    *,
    name: str | None,
    column: str | None,
    query_prefix: str | None,
    passage_prefix: str | None,
    metric: str | None,
    method: str | None,
    batch_size: int | None,
    replace: bool,
    progress: bool,
) -> int:
    if method not in (None, *_METHODS):
        raise InputError(f"unknown method {method!r}", f"Choose one of: {', '.join(_METHODS)}.")
    if batch_size is not None and batch_size < 1:
        raise InputError(f"the batch size must be 1 or more, not {batch_size}")
    if name is not None and not callable(model):
        raise InputError("name= labels a function, and goes with no other kind of model")
    with cursor_on(index.connection) as cursor:
        attached = find_attachment(cursor, index.name)
        table = fetch_value(cursor, "SELECT source FROM pgir.indexes WHERE name = $1", index.name)
    column = column or (attached.embedding if attached else "embedding")
    recorded: tuple[str | None, ...] = (None, None, None)
    if attached and attached.embedding == column:
        recorded = (attached.model, attached.query_prefix, attached.passage_prefix)
        metric = metric or attached.metric
        method = method or (None if attached.method == "none" else attached.method)

    is_unnamed_function = callable(model) and name is None
    name = name or (recorded[0] or DEFAULT_MODEL if model is None else model_name(model))
    usual = recorded[1:] if name == recorded[0] else known_prefixes(name)
    query_prefix = usual[0] or "" if query_prefix is None else query_prefix
    passage_prefix = usual[1] or "" if passage_prefix is None else passage_prefix
    target = Target(
        index.name, table, column, metric or "cosine", name, query_prefix, passage_prefix
    )
    own = model if callable(model) else index.encoder if model is None else None
    encoder = own or open_encoder(name)

    # A run that only catches up changes no definition, so it needs no owner and blocks no writer.
    if replace or recorded != (name, query_prefix, passage_prefix):
        (sample,) = encode(encoder, [passage_prefix + _sample_text(index, table)])
        with transaction_on(index.connection) as cursor:
            prepare_column(cursor, target, len(sample), replace)
    if is_unnamed_function and attached and attached.clear_on_change and name == recorded[0]:
        _refuse_a_namesake(index, target, encoder)
    index.encoder = own
    stored = _fill(index, target, encoder, batch_size or _BATCH_SIZE, progress)
    _build_index(index, target, method)
    return stored


def _refuse_a_namesake(index: IndexHandle, target: Target, encoder: Encoder) -> None:
    """All lambdas have one name, as has `encode` of all models. So one stored vector is remade."""
    column, fields = quote_name(target.column), ", ".join(map(quote_name, index.fields))
    query = (
        f"SELECT {column}::text, {fields} FROM {target.table} WHERE {column} IS NOT NULL LIMIT 1"
    )
    for stored, *values in fetch_all(index.connection, query):
        # Only SQL knows how it writes an array or JSON into a passage.
        if stored.startswith("[") and all(isinstance(value, str | None) for value in values):
            passage = " ".join(value for value in values if value is not None)
            old, (new,) = json.loads(stored), encode(encoder, [target.passage_prefix + passage])
            if len(old) != len(new) or math.dist(old, new) > _ROUNDING * math.hypot(*old):
                raise InputError(
                    f'column "{target.column}" holds embeddings by another "{target.model}"',
                    "To discard them and embed every row again, pass replace=True.",
                )


def _sample_text(index: IndexHandle, table: str) -> str:
    text = f"concat_ws(' ', {', '.join(map(quote_name, index.fields))})"
    with cursor_on(index.connection) as cursor:
        query = rf"SELECT {text} FROM {table} WHERE {text} ~ '\S' LIMIT 1"
        return fetch_value(cursor, query) or "text"


def _fill(
    index: IndexHandle, target: Target, encoder: Encoder, batch_size: int, progress: bool
) -> int:
    """No transaction of ours is open while the model runs."""
    schema, stored, last, total = quote_name(index.name), 0, None, None
    if shown := progress and sys.stderr.isatty():
        with cursor_on(index.connection) as cursor:
            missing = f"{quote_name(target.column)} IS NULL"
            total = fetch_value(cursor, f"SELECT count(*) FROM {target.table} WHERE {missing}")
    with tqdm(desc="Embedding", total=total, unit=" rows", leave=False, disable=not shown) as bar:
        while True:
            with cursor_on(index.connection) as cursor:
                batch = cursor.execute(
                    f"SELECT id::text, fingerprint, passage FROM {schema}.unembedded($1, $2)",
                    [batch_size, last],
                ).fetchall()
            if not batch:
                return stored
            ids, fingerprints, passages = map(list, zip(*batch, strict=True))
            vectors = encode(encoder, [target.passage_prefix + passage for passage in passages])
            with cursor_on(index.connection) as cursor:
                stored += fetch_value(
                    cursor,
                    f"SELECT {schema}.store_embeddings($1, $2, $3::bigint[], $4::text[])",
                    target.model,
                    ids,
                    fingerprints,
                    [json.dumps(vector) for vector in vectors],
                )
            last = ids[-1]
            bar.update(len(batch))


def _build_index(index: IndexHandle, target: Target, method: str | None) -> None:
    with cursor_on(index.connection) as cursor:
        attached = require_attachment(cursor, index.name)
        can_be_indexed = 0 < (attached.dimensions or 0) <= MOST_AS_HALFVEC
        method = method or ("hnsw" if can_be_indexed else "none")
        is_same = (attached.metric, attached.method) == (target.metric, method)
        # An IVFFlat index may have been outgrown, which attach_vectors judges.
        if not is_same or method == "ivfflat" or (method == "hnsw" and not attached.index):
            cursor.execute(
                "SELECT pgir.attach_vectors($1, $2, $3, $4)",
                [index.name, target.column, target.metric, method],
            )
