"""An index's functions as SQLAlchemy selectables, for an application's own statements.

With no connection to ask, each function is declared in one line: the arguments that may be given
by position, optional ones in brackets, and then its result. A test compares these with the SQL.
"""

import re
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, Generic, TypeAlias, TypeVar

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
from pgir.errors import InputError

Expression: TypeAlias = SQLColumnExpression[Any]
_Reader: TypeAlias = Callable[[Any], Expression]
_Result = TypeVar("_Result")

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
_VIEWS = {
    "postings": "term id tf",
    "field_postings": "term id field tf length",
    "positions": "term id field position",
    "terms": "term df cf word",
    "documents": "id length",
    "stats": "documents tokens avg_length",
    "bm25": "term id tf df length idf weight",
}


class _Call(Executable, ClauseElement):
    inherit_cache = False

    def __init__(self, procedure: Function[Any]) -> None:
        self.procedure = procedure


@compiles(_Call)
def _compile_call(call: _Call, compiler: Any, **options: Any) -> str:
    return f"CALL {compiler.process(call.procedure, **options)}"


def _columns(names: str) -> list[ColumnClause[Any]]:
    return [column(name, _TYPES[name]) for name in names.split()]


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
    if name == "embeddings":
        value = map(vector_text, value)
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


def _text(value: str | Expression | None) -> Expression:
    return value if isinstance(value, SQLColumnExpression) else literal(value, Text)


def _terms(terms: Any) -> Expression:
    if isinstance(terms, SQLColumnExpression):
        return terms
    return literal(as_list("terms", terms), ARRAY(Text))


def _floats(numbers: Any) -> Any:
    """psycopg refuses a list that mixes whole numbers with others."""
    if isinstance(numbers, SQLColumnExpression | None):
        return numbers
    return list(map(float, as_list("weights", numbers)))


def _function(
    schema: str, name: str, given: Mapping[str, Any], kind: TypeEngine[Any] | None = None
) -> Function[Any]:
    arguments = [
        column(argument).op("=>")(_argument(argument, value))
        for argument, value in given.items()
        if value is not None or argument == "query"
    ]
    package = (quoted_name(schema, quote=True),)
    return Function(name, *arguments, packagenames=package, type_=kind)


class _Declared(Generic[_Result]):
    """A SQL function as a method. `readers` are for arguments that are special to it."""

    def __init__(
        self,
        leading: str,
        result: Callable[[Function[Any]], _Result],
        kind: TypeEngine[Any] | None = None,
        **readers: _Reader,
    ) -> None:
        self.result, self.kind, self.readers = result, kind, readers
        parameters = [
            Parameter(
                name.strip("[]"),
                Parameter.POSITIONAL_OR_KEYWORD,
                default=None if name.startswith("[") else Parameter.empty,
            )
            for name in leading.split()
        ]
        self.signature = Signature([*parameters, Parameter("options", Parameter.VAR_KEYWORD)])

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type) -> Callable[..., _Result]:
        def method(*arguments: Any, **options: Any) -> _Result:
            bound = self.signature.bind(*arguments, **options)
            bound.apply_defaults()
            more = bound.arguments.pop("options")
            given = bound.arguments | more
            given |= {name: read(given[name]) for name, read in self.readers.items()}
            return self.result(_function(instance.name, self.name, given, self.kind))

        method.__name__ = method.__qualname__ = self.name
        method.__signature__ = self.signature  # type: ignore[attr-defined]
        return method


def _rows(leading: str, columns: str, **readers: _Reader) -> _Declared[TableValuedAlias]:
    """A function to select from, or to join."""
    return _Declared(leading, lambda call: call.table_valued(*_columns(columns)), None, **readers)


def _value(
    leading: str, kind: TypeEngine[Any] | None = None, **readers: _Reader
) -> _Declared[Function[Any]]:
    """A function for the select list, or to execute by itself."""
    return _Declared(leading, lambda call: call, kind, **readers)


class Index:
    """Each method takes its SQL function's arguments, as values or as SQL expressions."""

    def __init__(self, name: str) -> None:
        self.name = name

    search = _rows("query [k]", "rank id score")
    search_terms = _rows("terms [weights] [k]", "rank id score", terms=_terms, weights=_floats)
    more_like_this = _rows("id [k]", "rank id score")
    feedback = _rows("query [relevant] [k]", "rank id score")
    nearest = _rows("embedding [k]", "rank id distance", embedding=_vector)
    hybrid = _rows(
        "query embedding [k]", "rank id score lexical_rank dense_rank", embedding=_vector
    )
    page = _value("query [k]", JSONB())
    scores = _rows("query", "id score")
    matches = _rows("query", "id")
    keys = _rows("", "id")
    count = _value("[query]", BigInteger())
    facets = _rows("query columns [k]", "facet value count")
    explain = _rows("query id", "word term tf df length idf score")
    expand = _rows("query [relevant]", "term weight")
    snippet = _value("query id", Text())
    suggest = _rows("query [k]", "suggestion distance df")
    complete = _rows("prefix [k]", "suggestion df")
    top_terms = _rows("[k]", "term word documents df score")
    unembedded = _rows("k [after]", "id fingerprint passage")
    store_embeddings = _value("model ids fingerprints embeddings", BigInteger(), model=_text)
    make_key = _value("", JSONB())
    verify = _rows("", "problem id term detail")
    maintain = _value("")
    rebuild = _value("")

    def split_key(self, id: Expression, *columns: str) -> TableValuedAlias:
        """A composite key as its columns, which the caller names: for joining to the table."""
        return _function(self.name, "split_key", {"id": id}).table_valued(*columns)

    def view(self, name: str) -> TableClause:
        """One of the index's views, such as `postings` or `terms`."""
        if name not in _VIEWS:
            raise InputError(
                f"an index has no view {name!r}", f"Choose one of: {', '.join(_VIEWS)}."
            )
        return table(name, *_columns(_VIEWS[name]), schema=quoted_name(self.name, quote=True))


def index(name: str) -> Index:
    """The index of that name. Nothing is looked up until a statement runs."""
    return Index(name)


def _in_pgir(name: str, function: _Declared[_Result]) -> Callable[..., _Result]:
    function.name = name
    return function.__get__(Index("pgir"), Index)


tokenize = _in_pgir("tokenize", _rows("text [analyzer]", "position term"))
create_index = _in_pgir("create_index", _value("source fields"))
create_index_concurrently = _in_pgir("create_index_concurrently", _Declared("source fields", _Call))
alter_index = _in_pgir("alter_index", _Declared("name", _Call))
drop_index = _in_pgir("drop_index", _value("name"))
set_synonyms = _in_pgir("set_synonyms", _value("name synonyms"))
synonyms = _in_pgir("synonyms", _value("name"))
create_analyzer = _in_pgir("create_analyzer", _value("name [language]"))
drop_analyzer = _in_pgir("drop_analyzer", _value("name"))
attach_vectors = _in_pgir("attach_vectors", _value("name embedding [metric] [method]"))
detach_vectors = _in_pgir("detach_vectors", _value("name"))
set_embedding_model = _in_pgir("set_embedding_model", _value("name [model]", model=_text))
