"""A vector store with hybrid search, and a BM25 retriever that needs no embeddings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pgir.client.steps import Steps
from pgir.errors import InputError
from pgir.extras import require
from pgir.integrations.documents import Document, Documents, narrowed

require("llama-index")

from llama_index.core.bridge.pydantic import PrivateAttr
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore, QueryBundle, TextNode
from llama_index.core.vector_stores.types import (
    BasePydanticVectorStore,
    FilterCondition,
    MetadataFilter,
    MetadataFilters,
    VectorStoreQuery,
    VectorStoreQueryResult,
)
from llama_index.core.vector_stores.utils import metadata_dict_to_node, node_to_metadata_dict

_OPERATORS = {
    **{"==": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="},
    **{"in": "in", "nin": "not in", "any": "in", "all": "contains", "contains": "contains"},
    **{"text_match": "like", "text_match_insensitive": "ilike"},
}
# LlamaIndex keeps a node's relationships and settings among its metadata, under this name.
_NODE_CONTENT = "_node_content"


class PgirVectorStore(BasePydanticVectorStore):
    """Nodes in the table of index `name`, which is made at the first use if there is none.

    `connection` is anything that `pgir.connect` or `pgir.connect_async` takes or gives. The query
    modes are default, hybrid and text_search. `vector_store_kwargs` go to the index's own method.
    """

    stores_text: bool = True
    name: str
    _table: Documents = PrivateAttr()

    def __init__(
        self,
        name: str = "llama_index",
        connection: Any = None,
        *,
        text_column: str | None = None,
        metadata_column: str = "metadata",
        analyzer: str | None = None,
        metric: str | None = None,
        attributes: Sequence[str] | None = None,
    ) -> None:
        super().__init__(name=name, stores_text=True)  # type: ignore[call-arg]
        creation = {"analyzer": analyzer, "metric": metric, "attributes": attributes}
        self._table = Documents(name, connection, text_column, metadata_column, creation)

    @classmethod
    def class_name(cls) -> str:
        return "PgirVectorStore"

    @property
    def client(self) -> Any:
        return self._table.database

    def add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return self._table.run(_add(self._table, nodes))

    async def async_add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return await self._table.run_async(_add(self._table, nodes))

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return self._table.run(self._query(query, kwargs))

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await self._table.run_async(self._query(query, kwargs))

    def get_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return list(map(_node, self._table.run(self._table.get(node_ids, _filter(filters)))))

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        found = await self._table.run_async(self._table.get(node_ids, _filter(filters)))
        return list(map(_node, found))

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        self._table.run(self._table.delete(None, _of_documents([ref_doc_id])))

    async def adelete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        await self._table.run_async(self._table.delete(None, _of_documents([ref_doc_id])))

    def delete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **delete_kwargs: Any,
    ) -> None:
        self._table.run(self._table.delete(node_ids, _filter(filters)))

    async def adelete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **delete_kwargs: Any,
    ) -> None:
        await self._table.run_async(self._table.delete(node_ids, _filter(filters)))

    def clear(self) -> None:
        self._table.run(self._table.delete(None, {}))

    async def aclear(self) -> None:
        await self._table.run_async(self._table.delete(None, {}))

    def _query(
        self, query: VectorStoreQuery, given: dict[str, Any]
    ) -> Steps[VectorStoreQueryResult]:
        options = narrowed(
            # An index whose text is in the store asks for an empty list of nodes, meaning all.
            {"filter": _filter(query.filters), "among": query.node_ids or None},
            {} if query.doc_ids is None else {"filter": _of_documents(query.doc_ids)},
            given,
        )
        text, k = query.query_str or "", query.similarity_top_k
        if query.mode == "default":
            found = yield from self._table.nearest(query.query_embedding or text, k, **options)
        elif query.mode in ("text_search", "sparse"):
            found = yield from self._table.search(text, query.sparse_top_k or k, **options)
        elif query.mode == "hybrid":
            if query.alpha is not None:
                weights = {"dense_weight": query.alpha, "lexical_weight": 1 - query.alpha}
                options = {"fusion": "weighted"} | weights | options
            k = query.hybrid_top_k or k
            found = yield from self._table.hybrid(text, query.query_embedding, k, **options)
        else:
            raise InputError(
                f"pgir has no query mode {getattr(query.mode, 'value', query.mode)!r}",
                "Choose one of: default, hybrid, text_search.",
            )
        nodes = list(map(_node, found))
        scores = [document.score or 0.0 for document in found]
        return VectorStoreQueryResult(nodes, scores, [node.node_id for node in nodes])


class PgirRetriever(BaseRetriever):
    """BM25 over an index. Further arguments go to its `search`."""

    def __init__(
        self,
        index: str,
        connection: Any = None,
        *,
        similarity_top_k: int = 2,
        filters: MetadataFilters | None = None,
        text_column: str | None = None,
        metadata_column: str = "metadata",
        callback_manager: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(callback_manager)
        self.similarity_top_k = similarity_top_k
        self._table = Documents(index, connection, text_column, metadata_column)
        self._options = narrowed({"filter": _filter(filters)}, options)

    @classmethod
    def from_nodes(
        cls, nodes: Sequence[BaseNode], index: str, *, analyzer: str | None = None, **options: Any
    ) -> PgirRetriever:
        """Add the nodes first, to a new table if there is no such index."""
        retriever = cls(index, **options)
        retriever._table.creation = {"analyzer": analyzer}
        retriever._table.run(_add(retriever._table, nodes))
        return retriever

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return self._table.run(self._search(query_bundle.query_str))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await self._table.run_async(self._search(query_bundle.query_str))

    def _search(self, query: str) -> Steps[list[NodeWithScore]]:
        found = yield from self._table.search(query, self.similarity_top_k, **self._options)
        return [NodeWithScore(node=_node(document), score=document.score) for document in found]


def _add(table: Documents, nodes: Sequence[BaseNode]) -> Steps[list[str]]:
    keeps_nodes = yield from table.has_place_for(_NODE_CONTENT)
    keeps_sources = yield from table.has_place_for("ref_doc_id")
    documents = []
    for node in nodes:
        metadata = dict(node.metadata)
        if keeps_sources:
            metadata["ref_doc_id"] = node.ref_doc_id
        if keeps_nodes:
            # LlamaIndex would overwrite the user's own doc_id and document_id, which filters name.
            metadata = node_to_metadata_dict(node, remove_text=True) | metadata
        text = node.get_content(MetadataMode.NONE)
        documents.append(Document(node.node_id, text, metadata, node.embedding))
    return (yield from table.add(documents))


def _node(document: Document) -> BaseNode:
    if document.metadata.get(_NODE_CONTENT):
        return metadata_dict_to_node(document.metadata, document.text)
    return TextNode(id_=str(document.id), text=document.text, metadata=document.metadata)


def _of_documents(ids: Sequence[str | None]) -> dict[str, Any]:
    """None is the `ref_doc_id` of every node without a source, and names none of them."""
    return {"ref_doc_id": {"in": [id for id in ids if id is not None]}}


def _filter(filters: MetadataFilters | None) -> dict[str, Any] | None:
    """None if there is no condition in it, so that a delete does not take it for "everything"."""
    if filters is None:
        return None
    nested = (
        _filter(part) if isinstance(part, MetadataFilters) else _condition(part)
        for part in filters.filters
    )
    if not (parts := [part for part in nested if part]):
        return None
    if filters.condition == FilterCondition.NOT:
        return {"not": {"or": parts}}
    return {"or" if filters.condition == FilterCondition.OR else "and": parts}


def _condition(test: MetadataFilter) -> dict[str, Any]:
    operator, value = test.operator.value, test.value
    if operator == "is_empty":
        return {test.key: {"in": [None, "", []]}}
    if operator not in _OPERATORS:
        raise InputError(
            f"pgir has no filter operator {operator!r}",
            f"Choose one of: {', '.join(_OPERATORS)}, is_empty.",
        )
    if value is None and operator != "!=":
        # As in LlamaIndex's own store, None equals nothing. is_empty finds what is missing.
        return {"and" if operator == "nin" else "or": []}
    if operator == "all" and isinstance(value, list):
        return {"and": [{test.key: {"contains": each}} for each in value]}
    if operator.startswith("text_match"):
        value = "%" + re.sub(r"[%_\\]", r"\\\g<0>", str(value)) + "%"
    return {test.key: {_OPERATORS[operator]: value}}
