"""A LlamaIndex query engine, with a toy model for embeddings and one that echoes its prompt."""

import pytest
from embedding.toy import letters
from llama_index.core import Document, StorageContext, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from psycopg_pool import AsyncConnectionPool

import pgir
from pgir.integrations.llama_index import PgirRetriever, PgirVectorStore

METADATA = {
    "aaa": {"year": 2019, "tags": ["pet"], "doc_id": "mine"},
    "aaaa b": {"year": 2021, "tags": []},
    "abb zoo": {"year": 2023, "tags": ["pet", "loud"]},
}


class Letters(BaseEmbedding):
    def _get_text_embedding(self, text):
        return letters([text])[0]

    _get_query_embedding = _get_text_embedding

    async def _aget_query_embedding(self, text):
        return self._get_text_embedding(text)


@pytest.fixture
def index(client, pgvector):
    documents = [
        Document(id_=f"d{number}", text=text, metadata=data, excluded_embed_metadata_keys=[*data])
        for number, (text, data) in enumerate(METADATA.items(), 1)
    ]
    storage = StorageContext.from_defaults(vector_store=PgirVectorStore("nodes", client))
    return VectorStoreIndex.from_documents(
        documents, storage, embed_model=Letters(), transformations=[SentenceSplitter()]
    )


def sources(nodes):
    return "".join(getattr(node, "node", node).ref_doc_id[1] for node in nodes)


def where(*tests, condition="and"):
    filters = [
        test
        if isinstance(test, MetadataFilters)
        else MetadataFilter(key=test[0], operator=test[1], value=test[2])
        for test in tests
    ]
    return MetadataFilters(filters=filters, condition=condition)


def test_a_query_engine_in_each_mode(index):
    engine = index.as_query_engine(MockLLM(), vector_store_query_mode="hybrid", similarity_top_k=1)
    answer = engine.query("a zoo")
    assert "abb zoo" in answer.response and "aaa" not in answer.response
    assert answer.source_nodes[0].metadata == METADATA["abb zoo"]

    def retrieve(query, **options):
        return index.as_retriever(similarity_top_k=3, **options).retrieve(query)

    assert [node.score for node in retrieve("a")] == pytest.approx([1, 4 / 17**0.5, 5**-0.5])
    assert sources(retrieve("a zoo", vector_store_query_mode="text_search")) == "3"
    assert sources(retrieve("a zoo", vector_store_query_mode="hybrid", alpha=0.9))[0] == "1"
    assert sources(retrieve("a zoo", vector_store_query_mode="hybrid", alpha=0.1))[0] == "3"
    assert sources(retrieve("a", doc_ids=["d2"])) == "2"
    assert retrieve("a", doc_ids=[]) == []
    with pytest.raises(pgir.InputError, match="no query mode 'svm'"):
        retrieve("a", vector_store_query_mode="svm")

    for filters, expected in [
        (where(("year", ">", 2019), ("year", "nin", [2023])), "2"),
        (where(("tags", "contains", "loud"), where(("year", "<", 2020)), condition="or"), "13"),
        (where(("tags", "any", ["loud", "shy"]), ("year", "==", 2019), condition="not"), "2"),
        (where(("tags", "all", ["pet", "loud"])), "3"),
        (where(("tags", "is_empty", None)), "2"),
        (where(("doc_id", "==", "mine")), "1"),
        (where(("tags", "==", "loud")), "3"),
        (where(("doc_id", "any", ["mine", "yours"])), "1"),
        (where(("doc_id", "all", ["mine"])), "1"),
        (where(("year", "==", [2019, 2021])), "12"),
        (where(("doc_id", "text_match", "in")), "1"),
        (where(("doc_id", "text_match", "i_e"), ("doc_id", "text_match", "M"), condition="or"), ""),
        (where(("doc_id", "text_match_insensitive", "MI")), "1"),
    ]:
        assert sources(retrieve("a", filters=filters)) == expected, filters


def test_getting_and_deleting(index):
    store = index.vector_store
    store.delete("d1")
    assert sorted(sources(store.get_nodes())) == ["2", "3"]
    with pytest.raises(pgir.InputError, match="ids or a filter"):
        store.delete_nodes(filters=where())
    store.delete_nodes(filters=where(("year", "==", 2021)))
    (node,) = store.get_nodes()
    assert store.get_nodes([node.node_id, "other"])[0].text == "abb zoo"
    store.clear()
    assert store.get_nodes() == []


async def test_a_delete_that_names_no_node_deletes_none(client, pgvector):
    store = PgirVectorStore("nodes", client)
    nodes = [TextNode(text=text, embedding=letters([text])[0]) for text in METADATA]
    store.add(nodes)
    store.delete(nodes[0].ref_doc_id)
    await store.adelete(None)
    store.delete("None")
    store.delete_nodes([])
    store.delete_nodes(filters=where(("ref_doc_id", "==", None)))
    with pytest.raises(pgir.InputError, match="ids or a filter"):
        store.delete_nodes(filters=where(where()))
    assert len(store.get_nodes()) == 3


async def test_on_an_asynchronous_pool(dsn, pgvector):
    async with AsyncConnectionPool(dsn, min_size=1, open=False) as pool:
        store = PgirVectorStore("nodes", pool)
        await store.async_add([TextNode(text=t, embedding=letters([t])[0]) for t in METADATA])
        engine = VectorStoreIndex.from_vector_store(store, Letters()).as_query_engine(MockLLM())
        assert (await engine.aquery("bb")).source_nodes[0].text == "abb zoo"
        assert [node.text for node in await PgirRetriever("nodes", pool).aretrieve("zoo")] == [
            "abb zoo"
        ]


def test_bm25_alone_on_a_new_table_and_on_the_applications_own(own_table, client):
    nodes = [TextNode(text=text, metadata=data) for text, data in METADATA.items()]
    (found,) = PgirRetriever.from_nodes(nodes, "nodes", connection=client).retrieve("zoo")
    assert found.node == nodes[2]

    retriever = PgirRetriever("posts", client, filters=where(("year", ">", 2020)))
    answer = RetrieverQueryEngine.from_args(retriever, MockLLM()).query("cats")
    (source,) = answer.source_nodes
    assert (source.node_id, source.text) == ("2", "Dogs and cats\nbbb")
    assert source.score == own_table.scores("cats")[2]
