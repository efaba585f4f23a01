"""LangChain's own suites, and what pgir adds to them."""

import pytest
from embedding.toy import letters
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_tests.integration_tests import (
    RetrieversIntegrationTests,
    VectorStoreIntegrationTests,
)
from psycopg_pool import AsyncConnectionPool

import pgir
from pgir.integrations.langchain import PgirRetriever, PgirVectorStore


class TestVectorStore(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, client, pgvector):
        return PgirVectorStore(self.get_embeddings(), "documents", client)


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = PgirRetriever
    retriever_query_example = "cats"

    @pytest.fixture(autouse=True)
    def notes(self, client):
        self.client = client
        client.load("notes", ["a cat", "two cats", "cats and dogs", "a cat and a bird", "a dog"])

    @pytest.fixture
    def retriever(self, notes):
        return PgirRetriever(**self.retriever_constructor_params)

    @property
    def retriever_constructor_params(self):
        return {"index": "notes", "connection": self.client}


class Letters(Embeddings):
    def embed_documents(self, texts):
        return letters(texts)

    def embed_query(self, text):
        return letters([text])[0]


DOCUMENTS = [
    Document("aaa", id="1", metadata={"year": 2019, "text": "x", "tags": ["pet"]}),
    Document("aaaa b", id="2", metadata={"year": 2021, "by": {"name": "Ann"}}),
    Document("abb zoo", id="3", metadata={"year": 2023, "tags": ["pet", "loud"]}),
]


def ids(documents):
    return "".join(document.id for document in documents)


def test_filters_scores_and_hybrid_search(dsn, pgvector):
    store = PgirVectorStore.from_documents(DOCUMENTS, Letters(), name="My store", connection=dsn)
    assert store.similarity_search("a") == DOCUMENTS
    for filter, expected in [
        ({"year": 2021}, "2"),
        ({"year": {">=": 2020, "<": 2023}}, "2"),
        ({"text": "x"}, "1"),
        ({"by.name": {"$eq": "Ann"}}, "2"),
        ({"$or": [{"year": {"$lt": 2020}}, {"tags": {"contains": ["loud"]}}]}, "13"),
        ({"year": {"$between": [2019, 2021], "$nin": [2019]}}, "2"),
        ({"$not": {"tags": {"$exists": True}}}, "2"),
    ]:
        assert ids(store.similarity_search("a", filter=filter)) == expected, filter
    assert ids(store.similarity_search("a", k=1, filter={"year": 2023})) == "3"
    with pytest.raises(pgir.Error, match="regex"):
        store.similarity_search("a", filter={"year": {"$regex": "2.*"}})

    # The cosine of (1, 0, 0) and (1, 2, 0).
    assert store.similarity_search_with_score("a")[2][1] == pytest.approx(1 - 5**-0.5)
    assert store.similarity_search_with_relevance_scores("a")[2][1] == pytest.approx(5**-0.5)
    near = store.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.9}
    )
    assert ids(near.invoke("a")) == "12"
    assert ids(store.max_marginal_relevance_search("a", k=2, lambda_mult=0.1)) == "13"
    assert ids(store.as_retriever(search_type="hybrid").invoke("a zoo", k=2)) == "31"

    with pytest.raises(pgir.InputError, match="ids or a filter"):
        store.delete()
    store.delete(filter={"year": {"$gt": 2020}})
    assert ids(store.get_by_ids(["1", "2", "3"])) == "1"


async def test_on_an_asynchronous_pool(dsn, pgvector):
    async with AsyncConnectionPool(dsn, min_size=2, open=False) as pool:
        store = await PgirVectorStore.afrom_documents(DOCUMENTS, Letters(), connection=pool)
        assert ids(await store.as_retriever(search_type="hybrid").ainvoke("a zoo", k=2)) == "31"
        assert ids(await store.amax_marginal_relevance_search("a", 2, lambda_mult=0.1)) == "13"
        assert await PgirRetriever(index="langchain", connection=pool).ainvoke("zoo") == [
            DOCUMENTS[2]
        ]
        with pytest.raises(pgir.InputError, match="asynchronous method"):
            store.similarity_search("a")


def test_a_retriever_needs_no_pgvector(dsn, admin):
    retriever = PgirRetriever.from_documents(
        DOCUMENTS, index="notes", connection=dsn, filter={"year": {"$gt": 2020}}
    )
    assert ids(retriever.invoke("aaa zoo")) == "3"
    assert retriever.invoke("aaa zoo", filter={"year": 2019}) == []
    admin.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = 'pgir'"
    )
    with pytest.raises(pgir.Error):
        retriever.invoke("zoo")
    assert ids(retriever.invoke("zoo")) == "3"
    assert "password" not in repr(retriever) + str(retriever.model_dump())
    with pytest.raises(pgir.DatabaseError, match='no index "ntoes"'):
        PgirRetriever(index="ntoes", connection=dsn).invoke("zoo")


def test_on_the_applications_own_table(own_table, client, db, monkeypatch):
    (found,) = PgirRetriever(index="posts", connection=client).invoke("cat", filter={"year": 2019})
    assert found == Document("Cats\naaa", id="1", metadata={"year": 2019, "tags": ["pet"]})

    store = PgirVectorStore(Letters(), "posts", client, text_column="body")
    with pytest.raises(pgir.InputError, match="no vector column"):
        store.add_texts(["ccc"])
    own_table.embed(letters)
    assert store.add_texts(["ccc", "cccb"], [{"title": "Birds"}, {"year": 1999}]) == ["3", "4"]
    assert store.similarity_search("c", 1) == [
        Document("ccc", id="3", metadata={"title": "Birds", "year": 2000, "tags": None})
    ]
    with pytest.raises(pgir.InputError, match="no column for the metadata 'colour'"):
        store.add_texts(["a", "b"], [{}, {"colour": "red"}])
    with pytest.raises(pgir.InputError, match="Pass text_column"):
        PgirVectorStore(Letters(), "posts", client).add_texts(["a"])
    assert db.execute("SELECT count(*) FROM posts").fetchone() == (4,)

    monkeypatch.setattr("pgir.vectors.embedding.open_encoder", lambda name: letters)
    monkeypatch.setattr("pgir.client.rankings.open_encoder", lambda name: letters)
    recorded = PgirVectorStore(None, "posts", client, text_column="body")
    assert recorded.add_texts(["abc"]) == [recorded.similarity_search("cba", 1)[0].id]

    db.execute("CREATE TABLE taken (n int)")
    with pytest.raises(pgir.InputError, match="Index it first"):
        PgirVectorStore(Letters(), "taken", client).add_texts(["a"])


def test_an_id_of_several_columns(client, db):
    db.execute("CREATE TABLE items (shop int, sku text, name text, PRIMARY KEY (shop, sku))")
    client.create_index("items", ["name"])
    retriever = PgirRetriever(index="items", connection=client)
    assert retriever.add_documents([Document("hat", metadata={"shop": 1, "sku": "a"})]) == [
        '[1, "a"]'
    ]
    retriever.add_documents([Document("cap", id='[1, "a"]')])
    assert retriever.invoke("hat cap", filter={"shop": 1}) == [
        Document("cap", id='[1, "a"]', metadata={"shop": 1, "sku": "a"})
    ]


@pytest.mark.parametrize("attributes", [None, ["metadata.source", "metadata.dc.title"]])
def test_a_key_may_hold_a_list_or_one_value(client, pgvector, attributes):
    metadata = [
        {"source": "a", "dc.title": "Cats"},
        {"source": ["b", "c"], "dc": {"title": "Bobcats"}},
        {"source": "c"},
        {},
    ]
    store = PgirVectorStore(Letters(), "notes", client, attributes=attributes)
    store.add_texts(4 * ["a"], metadata, ids=list("1234"))
    for filter, expected in [
        ({"source": ["a", "b"]}, "12"),
        ({"source": "c"}, "23"),
        ({"source": {"$eq": ["b", "c"]}}, "23"),
        ({"source": {"$in": ["b"]}}, "2"),
        ({"source": {"$ne": "c"}}, "14"),
        ({"source": {"$nin": ["a", "b"]}}, "34"),
        ({"source": {"$exists": False}}, "4"),
        ({"source": []}, ""),
        ({"dc.title": "Cats"}, "1"),
        ({"dc.title": {"$like": "%cats"}}, "2"),
        ({"dc.title": {"$ilike": "%cats"}}, "12"),
    ]:
        assert ids(store.similarity_search("a", filter=filter)) == expected, filter


@pytest.mark.parametrize("kind", ["similarity", "mmr", "hybrid"])
async def test_a_call_only_narrows_a_retrievers_restriction(client, pgvector, kind):
    store = PgirVectorStore.from_documents(DOCUMENTS, Letters(), connection=client)
    own = {"filter": {"year": {"$gt": 2020}}, "fetch_k": 10}
    retriever = store.as_retriever(search_type=kind, search_kwargs=own)
    assert ids(retriever.invoke("aaa", filter={"tags": "pet"})) == "3"
    assert ids(await retriever.ainvoke("aaa", filter={"year": 2019})) == ""
    assert sorted(ids(retriever.invoke("aaa", filter=None))) == ["2", "3"]
    some = store.as_retriever(search_type=kind, search_kwargs={"among": ["1", "2"]})
    assert ids(some.invoke("aaa", among=[2, 3])) == "2"


def test_an_argument_is_honoured_or_named(client, pgvector):
    store = PgirVectorStore.from_documents(DOCUMENTS, Letters(), name="notes", connection=client)
    options = {"index": "texts", "connection": client}
    retriever = PgirRetriever.from_texts(["cat", "dog"], [{"n": 1}, {"n": 2}], ids="xy", **options)
    assert retriever.invoke("dog") == [Document("dog", id="y", metadata={"n": 2})]
    for call, cause in [
        (lambda: PgirRetriever.from_texts(["cat"], [{}, {}], **options), "2 metadatas for 1"),
        (lambda: store.similarity_search("a", namespace="x"), "no option 'namespace'"),
        (lambda: store.delete(["1"], where={"year": 1}), "no option 'where'"),
        (lambda: store.delete(filter={"$and": []}), "at least one condition"),
        (lambda: store.add_texts(["a", "b\0"]), r"NUL .* at \[1\]\['text'\]"),
        (lambda: store.add_texts(["a"], [{"n": [float("nan")]}]), r"nan at .*\['n'\]\[0\]"),
        (lambda: store.add_texts(["a"], [{"n": "\ud83d"}]), "surrogate"),
    ]:
        with pytest.raises(pgir.InputError, match=cause):
            call()
    with pytest.raises(ValueError, match="filters"):
        PgirRetriever(filters={"tenant": 7}, **options)
    for setting in ({"metric": "l2"}, {"analyzer": "french"}):
        with pytest.raises(pgir.InputError, match=f"has the {min(setting)} "):
            PgirVectorStore(Letters(), "notes", client, **setting).similarity_search("a")
    same = PgirVectorStore(Letters(), "notes", client, metric="cosine", analyzer="english")
    same.add_texts(["a NaN \\u0000 🥾"], ids=["4"])
    assert ids(same.similarity_search("a", 9)) == "1423"


class Numbers(Letters):
    def embed_documents(self, texts):
        return [list(map(float, text.split())) for text in texts]

    def embed_query(self, text):
        return self.embed_documents([text])[0]


@pytest.mark.parametrize(
    "metric, expected",
    [("cosine", [1, 0.6, 0]), ("inner_product", [1, 0.5, 0]), ("l1", [1 / 4, 1 / 6, 1 / 7])],
)
def test_relevance_is_from_0_to_1(client, pgvector, metric, expected):
    texts = ["6 0", "3 4", "-1 1"]
    store = PgirVectorStore.from_texts(texts, Numbers(), connection=client, metric=metric)
    found = store.similarity_search_with_relevance_scores("1 0")
    assert [score for _, score in found] == pytest.approx(expected)
