"""A vector store with hybrid search, and a BM25 retriever that needs no embeddings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from pgir.client.steps import Steps
from pgir.errors import InputError
from pgir.extras import require
from pgir.integrations import documents as stored

require("langchain")

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import VectorStore, VectorStoreRetriever
from langchain_core.vectorstores.utils import maximal_marginal_relevance
from pydantic import ConfigDict, Field, PrivateAttr

_OPERATORS = {
    **{"$eq": "=", "$ne": "!=", "$lt": "<", "$lte": "<=", "$gt": ">", "$gte": ">="},
    **{"$in": "in", "$nin": "not in", "$like": "like", "$ilike": "ilike"},
}


class PgirVectorStore(VectorStore):
    """Documents in the table of index `name`, which is made at the first use if there is none.

    `connection` is anything that `pgir.connect` or `pgir.connect_async` takes or gives. Without an
    `embedding`, texts are embedded by the model that the index records. The search methods also
    take the arguments of the index's own, such as `filter`.
    """

    def __init__(
        self,
        embedding: Embeddings | None = None,
        name: str = "langchain",
        connection: Any = None,
        *,
        text_column: str | None = None,
        metadata_column: str = "metadata",
        analyzer: str | None = None,
        metric: str | None = None,
        attributes: Sequence[str] | None = None,
    ) -> None:
        self._embedding = embedding
        creation = {"analyzer": analyzer, "metric": metric, "attributes": attributes}
        self._table = stored.Documents(name, connection, text_column, metadata_column, creation)

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> PgirVectorStore:
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    @classmethod
    async def afrom_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> PgirVectorStore:
        store = cls(embedding, **kwargs)
        await store.aadd_texts(texts, metadatas, ids=ids)
        return store

    @property
    def embeddings(self) -> Embeddings | None:
        return self._embedding

    def add_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        texts = [document.page_content for document in documents]
        vectors = self._embedding.embed_documents(texts) if self._embedding and texts else None
        return self._table.run(self._add(documents, kwargs.get("ids"), vectors))

    async def aadd_documents(self, documents: list[Document], **kwargs: Any) -> list[str]:
        texts, model = [document.page_content for document in documents], self._embedding
        vectors = await model.aembed_documents(texts) if model and texts else None
        return await self._table.run_async(self._add(documents, kwargs.get("ids"), vectors))

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return _documents(self._table.run(self._table.get(ids)))

    async def aget_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return _documents(await self._table.run_async(self._table.get(ids)))

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Those with these ids, or that pass `filter`. `filter={}` deletes every document."""
        self._table.run(self._delete(ids, **kwargs))
        return True

    async def adelete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        await self._table.run_async(self._delete(ids, **kwargs))
        return True

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return _documents(self._nearest(query, k, kwargs))

    async def asimilarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return _documents(await self._anearest(query, k, kwargs))

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return _documents(self._nearest(embedding, k, kwargs))

    async def asimilarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return _documents(await self._anearest(embedding, k, kwargs))

    def similarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """Each document with its distance, so lower is nearer."""
        return _paired(self._nearest(query, k, kwargs), "distance")

    async def asimilarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return _paired(await self._anearest(query, k, kwargs), "distance")

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return _paired(self._nearest(query, k, kwargs), "score")

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return _paired(await self._anearest(query, k, kwargs), "score")

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = self._vector(query)
        return self.max_marginal_relevance_search_by_vector(
            vector, k, fetch_k, lambda_mult, **kwargs
        )

    async def amax_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = await self._avector(query)
        return await self.amax_marginal_relevance_search_by_vector(
            vector, k, fetch_k, lambda_mult, **kwargs
        )

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        found = self._nearest(embedding, fetch_k, kwargs | {"with_embeddings": True})
        return _diverse(embedding, found, lambda_mult, k)

    async def amax_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        found = await self._anearest(embedding, fetch_k, kwargs | {"with_embeddings": True})
        return _diverse(embedding, found, lambda_mult, k)

    def hybrid_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        """BM25 and the nearest neighbours, fused."""
        fusing = self._table.hybrid(query, self._vector(query), k, **_fusing(kwargs))
        return _documents(self._table.run(fusing))

    async def ahybrid_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        fusing = self._table.hybrid(query, await self._avector(query), k, **_fusing(kwargs))
        return _documents(await self._table.run_async(fusing))

    def search(self, query: str, search_type: str, **kwargs: Any) -> list[Document]:
        if search_type == "hybrid":
            return self.hybrid_search(query, **kwargs)
        return super().search(query, search_type, **kwargs)

    async def asearch(self, query: str, search_type: str, **kwargs: Any) -> list[Document]:
        if search_type == "hybrid":
            return await self.ahybrid_search(query, **kwargs)
        return await super().asearch(query, search_type, **kwargs)

    def as_retriever(self, **kwargs: Any) -> VectorStoreRetriever:
        """`search_type` may also be "hybrid"."""
        tags = kwargs.pop("tags", None) or self._get_retriever_tags()
        return _StoreRetriever(vectorstore=self, tags=tags, **kwargs)

    def _add(self, documents: list[Document], ids: Any, vectors: Any) -> Steps[list[str]]:
        added = yield from self._table.add(_to_store(documents, ids, vectors))
        if self._embedding is None:
            yield from self._table.embed_the_rest()
        return added

    def _delete(self, ids: Any, filter: Any = None, **unknown: Any) -> Steps[None]:
        # An option such as "where" is meant to spare documents, so it cannot be passed over.
        if unknown:
            raise InputError(f"delete has no option {min(unknown)!r}", "Pass ids or a filter.")
        return self._table.delete(ids, _filter(filter))

    def _vector(self, query: str | list[float]) -> list[float]:
        if not isinstance(query, str):
            return query
        if self._embedding:
            return self._embedding.embed_query(query)
        return self._table.run(self._table.embed_query(query))

    async def _avector(self, query: str | list[float]) -> list[float]:
        if not isinstance(query, str):
            return query
        if self._embedding:
            return await self._embedding.aembed_query(query)
        return await self._table.run_async(self._table.embed_query(query))

    def _nearest(
        self, query: str | list[float], k: int, given: dict[str, Any]
    ) -> list[stored.Document]:
        return self._table.run(self._table.nearest(self._vector(query), k, **_options(given)))

    async def _anearest(
        self, query: str | list[float], k: int, given: dict[str, Any]
    ) -> list[stored.Document]:
        vector = await self._avector(query)
        return await self._table.run_async(self._table.nearest(vector, k, **_options(given)))


class _StoreRetriever(VectorStoreRetriever):
    allowed_search_types: ClassVar[tuple[str, ...]] = (
        *VectorStoreRetriever.allowed_search_types,
        "hybrid",
    )

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        options = stored.narrowed(self.search_kwargs, kwargs)
        return self.vectorstore.search(query, self.search_type, **options)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        options = stored.narrowed(self.search_kwargs, kwargs)
        return await self.vectorstore.asearch(query, self.search_type, **options)


class PgirRetriever(BaseRetriever):
    """BM25 over an index. `invoke` and `search_kwargs` take the arguments of its `search`."""

    model_config = ConfigDict(extra="forbid")

    index: str
    # A DSN may hold a password, so it is kept out of traces.
    connection: Any = Field(default=None, exclude=True, repr=False)
    k: int = 4
    filter: dict[str, Any] | None = None
    search_kwargs: dict[str, Any] = Field(default_factory=dict)
    text_column: str | None = None
    metadata_column: str = "metadata"
    _table: stored.Documents = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._table = stored.Documents(
            self.index, self.connection, self.text_column, self.metadata_column
        )

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[Document],
        *,
        ids: Iterable[str] | None = None,
        analyzer: str | None = None,
        **kwargs: Any,
    ) -> PgirRetriever:
        """Add the documents first, to a new table if there is no such index."""
        retriever = cls(**kwargs)
        retriever._table.creation = {"analyzer": analyzer}
        retriever.add_documents(list(documents), None if ids is None else list(ids))
        return retriever

    @classmethod
    def from_texts(
        cls, texts: Iterable[str], metadatas: Iterable[dict[str, Any]] | None = None, **kwargs: Any
    ) -> PgirRetriever:
        documents = list(map(Document, texts))
        if metadatas is not None:
            metadatas = _one_each(documents, "metadatas", list(metadatas))
            for document, metadata in zip(documents, metadatas, strict=True):
                document.metadata = metadata
        return cls.from_documents(documents, **kwargs)

    def add_documents(self, documents: list[Document], ids: list[str] | None = None) -> list[str]:
        return self._table.run(self._table.add(_to_store(documents, ids, None)))

    async def aadd_documents(
        self, documents: list[Document], ids: list[str] | None = None
    ) -> list[str]:
        return await self._table.run_async(self._table.add(_to_store(documents, ids, None)))

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        return _documents(self._table.run(self._search(query, kwargs)))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **kwargs: Any
    ) -> list[Document]:
        return _documents(await self._table.run_async(self._search(query, kwargs)))

    def _search(self, query: str, given: dict[str, Any]) -> Steps[list[stored.Document]]:
        options = stored.narrowed({"k": self.k, "filter": self.filter}, self.search_kwargs, given)
        return self._table.search(query, **_options(options))


def _to_store(
    documents: list[Document], ids: Sequence[str | None] | None, vectors: Sequence[Any] | None
) -> list[stored.Document]:
    ids, vectors = _one_each(documents, "ids", ids), _one_each(documents, "embeddings", vectors)
    return [
        stored.Document(
            document.id if id is None else id, document.page_content, document.metadata, vector
        )
        for document, id, vector in zip(documents, ids, vectors, strict=True)
    ]


def _one_each(documents: list[Document], name: str, given: Sequence[Any] | None) -> Sequence[Any]:
    if given is not None and len(given) != len(documents):
        raise InputError(f"there are {len(given)} {name} for {len(documents)} documents")
    return [None] * len(documents) if given is None else given


def _documents(found: Iterable[stored.Document]) -> list[Document]:
    return [Document(each.text, id=each.id, metadata=each.metadata) for each in found]


def _paired(found: list[stored.Document], measure: str) -> list[tuple[Document, float]]:
    return list(zip(_documents(found), (getattr(each, measure) for each in found), strict=True))


def _diverse(
    embedding: list[float], found: list[stored.Document], lambda_mult: float, k: int
) -> list[Document]:
    import numpy

    vectors = [
        each.embedding.to_list() if hasattr(each.embedding, "to_list") else each.embedding
        for each in found
    ]
    places = maximal_marginal_relevance(numpy.array(embedding), vectors, lambda_mult, k)
    return _documents(found[place] for place in places)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """Other stores filter the best `fetch_k`. pgir filters first, so that no match is missed."""
    options = given | {"filter": _filter(given.get("filter"))}
    options.pop("fetch_k", None)
    return options


def _fusing(given: dict[str, Any]) -> dict[str, Any]:
    return {"depth": given.get("fetch_k")} | _options(given)


def _filter(filter: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """pgir's own syntax passes through, and the $-operators of other stores are respelled."""
    if filter is None:
        return None
    conditions: list[dict[str, Any]] = []
    for name, test in filter.items():
        junction = name.removeprefix("$")
        if name in ("$and", "$not") and test == []:
            raise InputError(f"{name} needs at least one condition")
        if junction in ("and", "or") and isinstance(test, list):
            conditions.append({junction: [_filter(part) for part in test]})
        elif junction == "not" and isinstance(test, Mapping | list):
            parts = test if isinstance(test, list) else [test]
            conditions.append({"not": {"or": [_filter(part) for part in parts]}})
        elif isinstance(test, Mapping) and test:
            conditions += ({name: _comparison(*pair)} for pair in test.items())
        else:
            conditions.append({name: test})
    return conditions[0] if len(conditions) == 1 else {"and": conditions}


def _comparison(operator: str, value: Any) -> dict[str, Any]:
    if operator == "$between":
        return {">=": value[0], "<=": value[1]}
    if operator == "$exists":
        return {"!=" if value else "=": None}
    return {_OPERATORS.get(operator, operator): value}
