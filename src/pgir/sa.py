"""An index's functions as SQLAlchemy selectables, for an application's own statements."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from sqlalchemy import (
    BigInteger,
    Double,
    Integer,
    SelectBase,
    SQLColumnExpression,
    TableValuedAlias,
    Text,
    bindparam,
    cast,
    column,
    func,
    literal,
    quoted_name,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.sql.functions import Function
from sqlalchemy.types import NullType, TypeEngine

from pgir.client.arguments import Vector, as_list, filter_json, vector_text
from pgir.client.results import Key
from pgir.errors import InputError

Expression: TypeAlias = SQLColumnExpression[Any]

# The id's type is the key's, which only the database knows.
_TYPES: dict[str, type[TypeEngine[Any]]] = {
    "id": NullType,
    **dict.fromkeys(["rank", "lexical_rank", "dense_rank", "df"], BigInteger),
    **dict.fromkeys(["score", "distance", "idf"], Double),
    **dict.fromkeys(["tf", "length"], Integer),
    **dict.fromkeys(["word", "term"], Text),
}
_RANKED = ("rank", "id", "score")


class Index:
    """Each method takes its SQL function's arguments, as values or as SQL expressions."""

    def __init__(self, name: str) -> None:
        self.name = name

    def search(
        self, query: str | Expression, k: int | None = None, **options: Any
    ) -> TableValuedAlias:
        """Columns `rank, id, score`: the best k matches."""
        return self._call("search", _RANKED, query=query, k=k, **options)

    def nearest(
        self, embedding: Vector | Expression, k: int | None = None, **options: Any
    ) -> TableValuedAlias:
        """Columns `rank, id, distance`: the k rows nearest to a vector."""
        columns = ("rank", "id", "distance")
        return self._call("nearest", columns, embedding=_vector(embedding), k=k, **options)

    def hybrid(
        self,
        query: str | Expression,
        embedding: Vector | Expression | None,
        k: int | None = None,
        **options: Any,
    ) -> TableValuedAlias:
        """Columns `rank, id, score, lexical_rank, dense_rank`: `search` and `nearest`, fused."""
        columns = (*_RANKED, "lexical_rank", "dense_rank")
        vector = _vector(embedding)
        return self._call("hybrid", columns, query=query, embedding=vector, k=k, **options)

    def search_terms(
        self,
        terms: Sequence[str] | Expression,
        weights: Sequence[float] | Expression | None = None,
        k: int | None = None,
        **options: Any,
    ) -> TableValuedAlias:
        """As `search`, from terms already analysed."""
        if not isinstance(terms, SQLColumnExpression):
            terms = literal(as_list("terms", terms), ARRAY(Text))
        return self._call("search_terms", _RANKED, terms=terms, weights=weights, k=k, **options)

    def more_like_this(
        self, id: Key | Expression, k: int | None = None, **options: Any
    ) -> TableValuedAlias:
        """As `search`, for the documents most like one."""
        return self._call("more_like_this", _RANKED, id=id, k=k, **options)

    def feedback(
        self,
        query: str | Expression,
        relevant: Iterable[Key] | SelectBase | Expression | None = None,
        k: int | None = None,
        **options: Any,
    ) -> TableValuedAlias:
        """As `search`, in the light of the relevant documents, or else of the top results."""
        return self._call("feedback", _RANKED, query=query, relevant=relevant, k=k, **options)

    def scores(self, query: str | Expression, **options: Any) -> TableValuedAlias:
        """Columns `id, score`, for every match."""
        return self._call("scores", ("id", "score"), query=query, **options)

    def matches(self, query: str | Expression, **options: Any) -> TableValuedAlias:
        """Column `id`, for every match."""
        return self._call("matches", ("id",), query=query, **options)

    def explain(
        self, query: str | Expression, id: Key | Expression, **options: Any
    ) -> TableValuedAlias:
        """Columns `word, term, tf, df, length, idf, score`, for each word of the query."""
        columns = ("word", "term", "tf", "df", "length", "idf", "score")
        return self._call("explain", columns, query=query, id=id, **options)

    def snippet(self, query: str | Expression, id: Key | Expression, **options: Any) -> Expression:
        """A column: the best passage of the row with that id."""
        return self._function("snippet", query=query, id=id, **options)

    def _call(self, function: str, columns: Sequence[str], /, **given: Any) -> TableValuedAlias:
        call = self._function(function, **given)
        return call.table_valued(*(column(name, _TYPES[name]) for name in columns))

    def _function(self, function: str, /, **given: Any) -> Function[Any]:
        arguments = [
            column(name).op("=>")(_argument(name, value))
            for name, value in given.items()
            if value is not None
        ]
        return Function(function, *arguments, packagenames=(quoted_name(self.name, quote=True),))


def index(name: str) -> Index:
    """The index of that name. Nothing is looked up until a statement runs."""
    return Index(name)


def _argument(name: str, value: Any) -> Expression:
    if isinstance(value, SQLColumnExpression):
        return value
    if isinstance(value, SelectBase):
        return func.array(value.scalar_subquery())
    if name == "filter":
        return cast(literal(filter_json(value), Text), JSONB)
    if name == "model":
        return func.pgir.model(literal(value, Text))
    if name == "weights":
        value = [float(item) for item in as_list(name, value)]
    elif name in ("among", "relevant"):
        value = [_plain(item) for item in as_list(name, value)]
    # Untyped, so that SQLAlchemy adds no cast and the function's own type applies.
    return bindparam(None, _plain(value), NullType())


def _plain(value: Any) -> Any:
    """Not every driver takes NumPy's scalars."""
    return value.item() if hasattr(value, "item") else value


def _vector(embedding: Vector | Expression | None) -> Expression:
    if isinstance(embedding, SQLColumnExpression):
        return embedding
    if isinstance(embedding, str) and not re.fullmatch(r"(?s)\s*[\[{].*|[01]+", embedding):
        raise InputError(
            "pgir.sa takes a vector, and does not embed text",
            "Embed it first, with pgir.load_model(name) or an index's embed_query(text).",
        )
    text = embedding if embedding is None or isinstance(embedding, str) else vector_text(embedding)
    return cast(literal(text, Text), Text)
