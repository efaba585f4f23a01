"""An index's functions as SQLAlchemy selectables, for an application's own statements."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from sqlalchemy import (
    BigInteger,
    ClauseElement,
    ColumnClause,
    Double,
    Executable,
    Integer,
    SelectBase,
    SQLColumnExpression,
    TableClause,
    TableValuedAlias,
    Text,
    bindparam,
    cast,
    column,
    func,
    literal,
    quoted_name,
    table,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, REGCLASS
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import Function
from sqlalchemy.types import NullType, TypeEngine

from pgir.client.arguments import (
    JSON_ARGUMENTS,
    LIST_ARGUMENTS,
    Vector,
    as_list,
    checked_query,
    filter_json,
    key_text,
    vector_text,
)
from pgir.client.results import Key
from pgir.errors import InputError

Expression: TypeAlias = SQLColumnExpression[Any]

# The id's type is the key's, which only the database knows.
_TYPES: dict[str, type[TypeEngine[Any]]] = {
    "id": NullType,
    **dict.fromkeys(["rank", "lexical_rank", "dense_rank", "df", "cf", "count"], BigInteger),
    **dict.fromkeys(["documents", "tokens", "fingerprint"], BigInteger),
    **dict.fromkeys(["score", "distance", "idf", "weight", "avg_length"], Double),
    **dict.fromkeys(["tf", "length", "position"], Integer),
    **dict.fromkeys(["word", "term", "suggestion", "facet", "value", "field"], Text),
    **dict.fromkeys(["problem", "detail", "passage"], Text),
}
_RANKED = ("rank", "id", "score")
_VIEWS = {
    "postings": ("term", "id", "tf"),
    "field_postings": ("term", "id", "field", "tf", "length"),
    "positions": ("term", "id", "field", "position"),
    "terms": ("term", "df", "cf", "word"),
    "documents": ("id", "length"),
    "stats": ("documents", "tokens", "avg_length"),
    "bm25": ("term", "id", "tf", "df", "length", "idf", "weight"),
}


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
        if not isinstance(weights, SQLColumnExpression | None):
            weights = [float(weight) for weight in as_list("weights", weights)]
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

    def keys(self, **options: Any) -> TableValuedAlias:
        """Column `id`, for every row that `filter` and `among` keep."""
        return self._call("keys", ("id",), **options)

    def count(self, query: str | Expression | None = None, **options: Any) -> Function[int]:
        """A column: the number of matches."""
        return _function(self.name, "count", BigInteger(), query=query, **options)

    def facets(
        self,
        query: str | Expression | None,
        columns: Sequence[str] | Expression,
        k: int | None = None,
        **options: Any,
    ) -> TableValuedAlias:
        """Columns `facet, value, count`: each column's commonest values among the matches."""
        results = ("facet", "value", "count")
        return self._call("facets", results, query=query, columns=columns, k=k, **options)

    def expand(
        self,
        query: str | Expression,
        relevant: Iterable[Key] | SelectBase | Expression | None = None,
        **options: Any,
    ) -> TableValuedAlias:
        """Columns `term, weight`: what `feedback` searches with."""
        return self._call("expand", ("term", "weight"), query=query, relevant=relevant, **options)

    def snippet(
        self, query: str | Expression, id: Key | Expression, **options: Any
    ) -> Function[str]:
        """A column: the best passage of the row with that id."""
        return _function(self.name, "snippet", Text(), query=query, id=id, **options)

    def suggest(
        self, query: str | Expression, k: int | None = None, **options: Any
    ) -> TableValuedAlias:
        """Columns `suggestion, distance, df`: likelier spellings."""
        call = _function(self.name, "suggest", query=query, k=k, **options)
        return call.table_valued(_column("suggestion"), column("distance", Integer), _column("df"))

    def complete(
        self, prefix: str | Expression, k: int | None = None, **options: Any
    ) -> TableValuedAlias:
        """Columns `suggestion, df`: ways to finish the last word."""
        return self._call("complete", ("suggestion", "df"), prefix=prefix, k=k, **options)

    def top_terms(self, k: int | None = None, **options: Any) -> TableValuedAlias:
        """Columns `term, word, documents, df, score`: the terms that set some rows apart."""
        return self._call("top_terms", ("term", "word", "documents", "df", "score"), k=k, **options)

    def unembedded(self, k: int, after: Key | Expression | None = None) -> TableValuedAlias:
        """Columns `id, fingerprint, passage`: the next rows that have no embedding."""
        return self._call("unembedded", ("id", "fingerprint", "passage"), k=k, after=after)

    def store_embeddings(
        self,
        model: str,
        ids: Iterable[Key],
        fingerprints: Iterable[int],
        embeddings: Iterable[Vector],
    ) -> Function[int]:
        """A column: how many of the embeddings for the rows of `unembedded` were stored."""
        texts = list(map(vector_text, embeddings))
        given = {"ids": ids, "fingerprints": fingerprints, "embeddings": texts}
        # Here the model is an embedding model's name, not a ranking.
        name = literal(model, Text)
        return _function(self.name, "store_embeddings", BigInteger(), model=name, **given)

    def make_key(self, **columns: Any) -> Function[Any]:
        """A column: the id for these values of a composite key's columns."""
        return _function(self.name, "make_key", JSONB(), **columns)

    def split_key(self, id: Expression, *columns: str) -> TableValuedAlias:
        """A composite key as its columns, which the caller names: for joining to the table."""
        return _function(self.name, "split_key", id=id).table_valued(*columns)

    def verify(self) -> TableValuedAlias:
        """Columns `problem, id, term, detail`: no rows when the index agrees with its table."""
        return self._call("verify", ("problem", "id", "term", "detail"))

    def maintain(self) -> Function[Any]:
        return _function(self.name, "maintain")

    def rebuild(self) -> Function[Any]:
        return _function(self.name, "rebuild")

    def view(self, name: str) -> TableClause:
        """One of the index's views, such as `postings` or `terms`."""
        if name not in _VIEWS:
            raise InputError(
                f"an index has no view {name!r}", f"Choose one of: {', '.join(_VIEWS)}."
            )
        return table(name, *map(_column, _VIEWS[name]), schema=quoted_name(self.name, quote=True))

    def _call(self, function: str, columns: Sequence[str], /, **given: Any) -> TableValuedAlias:
        return _function(self.name, function, **given).table_valued(*map(_column, columns))


def index(name: str) -> Index:
    """The index of that name. Nothing is looked up until a statement runs."""
    return Index(name)


def tokenize(text: str | Expression, analyzer: str | None = None) -> TableValuedAlias:
    """Columns `position, term`."""
    call = _function("pgir", "tokenize", text=text, analyzer=analyzer)
    return call.table_valued(_column("position"), _column("term"))


def _in_pgir(function: str, *positional: str) -> Callable[..., Executable]:
    """A statement for a function or a procedure of schema pgir, with its SQL arguments."""

    def statement(*arguments: Any, **options: Any) -> Executable:
        if len(arguments) > len(positional):
            raise InputError(f"{function} takes its arguments after {positional[-1]} by name")
        given = dict(zip(positional, arguments, strict=False)) | options
        if function == "set_embedding_model":
            given["model"] = literal(given.get("model"), Text)
        call = _function("pgir", function, **given)
        return _Call(call) if function in ("create_index_concurrently", "alter_index") else call

    return statement


create_index = _in_pgir("create_index", "source", "fields")
create_index_concurrently = _in_pgir("create_index_concurrently", "source", "fields")
alter_index = _in_pgir("alter_index", "name")
drop_index = _in_pgir("drop_index", "name")
set_synonyms = _in_pgir("set_synonyms", "name", "synonyms")
synonyms = _in_pgir("synonyms", "name")
create_analyzer = _in_pgir("create_analyzer", "name", "language")
drop_analyzer = _in_pgir("drop_analyzer", "name")
attach_vectors = _in_pgir("attach_vectors", "name", "embedding", "metric", "method")
detach_vectors = _in_pgir("detach_vectors", "name")
set_embedding_model = _in_pgir("set_embedding_model", "name", "model")


class _Call(Executable, ClauseElement):
    inherit_cache = False

    def __init__(self, procedure: Function[Any]) -> None:
        self.procedure = procedure


@compiles(_Call)
def _compile_call(call: _Call, compiler: Any, **options: Any) -> str:
    return f"CALL {compiler.process(call.procedure, **options)}"


def _function(
    schema: str, function: str, result: TypeEngine[Any] | None = None, /, **given: Any
) -> Function[Any]:
    arguments = [
        column(name).op("=>")(_argument(name, value))
        for name, value in given.items()
        if value is not None or name == "query"
    ]
    package = (quoted_name(schema, quote=True),)
    return Function(function, *arguments, packagenames=package, type_=result)


def _column(name: str) -> ColumnClause[Any]:
    return column(name, _TYPES[name])


def _argument(name: str, value: Any) -> Expression:
    if isinstance(value, SQLColumnExpression):
        return value
    if isinstance(value, SelectBase):
        return func.array(value.scalar_subquery())
    if name in JSON_ARGUMENTS:
        return cast(literal(filter_json(value), Text), JSONB)
    if name == "model":
        return func.pgir.model(literal(value, Text))
    if name == "source":
        return cast(literal(value, Text), REGCLASS)
    if name == "query":
        return literal(checked_query(value), Text)
    if name in (*LIST_ARGUMENTS, "ids", "fingerprints", "embeddings"):
        value = [_plain(item) for item in as_list(name, value)]
    # Untyped, so that SQLAlchemy adds no cast and the function's own type applies.
    return bindparam(None, _plain(value), NullType())


def _plain(value: Any) -> Any:
    """Not every driver takes NumPy's scalars, and none takes a tuple as a composite key."""
    if isinstance(value, tuple):
        return key_text(value)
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
