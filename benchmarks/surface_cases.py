"""The calls that surface.py times. Each is named first for its function or view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial


@dataclass
class Case:
    name: str
    sql: str
    baseline: tuple[str, str] | None  # a label, and its SQL
    inputs: Sequence[dict] = ({},) * 5
    python: Callable | None = None  # of the Index, or else of the Database, and of one input
    cli: str | None = None
    index: str | None = "docs"
    as_owner: bool = False
    as_tenant: bool = False
    before: str | None = None  # SQL to run, untimed, around each call
    after: str | None = None


# Results that may be huge are counted in the server, so that the SQL column does not time psycopg.
def counted(sql):
    return f"SELECT count(*), count(found) FROM ({sql}) AS found"


ROWS, GIN = "row per posting", "tsvector"
TERMS = "ARRAY(SELECT term FROM pgir.tokenize(%(query)s))"
TFIDF_ROWS = f"""
    SELECT id, sum((1 + log(tf::float8)) / norm * log(documents::float8 / df)) AS score
    FROM plain_stats, plain_terms AS t,
         LATERAL (SELECT id, tf, norm FROM plain_postings WHERE term = t.term OFFSET 0) AS p
    WHERE term = ANY ({TERMS}) GROUP BY id ORDER BY score DESC, id LIMIT 10"""
WEIGHT = """ln(1 + (documents - df + 0.5::float8) / (df + 0.5::float8)) * tf * 2.2::float8
    / (tf + 1.2::float8 * (0.25::float8 + 0.75::float8 * length / avg_length))"""
SCORED_ROWS = f"""
    SELECT id, sum({WEIGHT}) AS score
    FROM plain_stats, plain_terms AS t,
         LATERAL (SELECT id, tf, length FROM plain_postings WHERE term = t.term OFFSET 0) AS p
    WHERE term = ANY ({TERMS}) GROUP BY id"""
TOP_ROWS = f"{SCORED_ROWS} ORDER BY score DESC, id LIMIT 10"
TS_RANK = """SELECT id FROM vectors, websearch_to_tsquery('english', %(query)s) AS q
             WHERE lexemes @@ q ORDER BY ts_rank(lexemes, q) DESC LIMIT 10"""
WEIGHTS = f"SELECT term, id, tf, df, length, {WEIGHT} FROM plain_stats, {{}} JOIN {{}} USING (term)"
ANY_WORD = "CAST(replace(plainto_tsquery('english', %(query)s)::text, ' & ', ' | ') AS tsquery)"
PLACES = "SELECT lexeme, id, unnest(positions) FROM {}, unnest(lexemes)"
PLAIN_SEARCH = ("plain search", "SELECT * FROM docs.search(%(query)s)")
ROUND_TRIP = ("SELECT 1", "SELECT 1")
OTHER_MODELS = ["in_expb2", "dirichlet", "jelinek_mercer", "bim"]
TENANT, HALF = {"tenant": 7}, {"tenant": {"<": 50}}


def ranked_rows(condition):
    return f"""SELECT id FROM vectors JOIN docs USING (id), {ANY_WORD} AS q
               WHERE lexemes @@ q AND {condition} ORDER BY ts_rank(lexemes, q) DESC LIMIT 10"""


def searches(inputs):
    def search(name, kind, baseline, arguments="", flags="", as_tenant=False, **options):
        return Case(
            f"search {name}",
            f"SELECT * FROM docs.search(%(query)s{arguments})",
            baseline,
            inputs[kind] if isinstance(kind, str) else kind,
            lambda index, v: index.search(v["query"], **options),
            f"search docs {flags} -- {{query}}",
            as_tenant=as_tenant,
        )

    def in_query_mode(name, kind, baseline):
        return search(name, kind, baseline, ", mode => 'query'", "--mode query", mode="query")

    def rewritten(kind, form):
        return [{"query": form.format(v["query"]), "word": v["query"]} for v in inputs[kind]]

    yield search("(web)", "web", (ROWS, TOP_ROWS))
    yield search("(questions)", "questions", (ROWS, TOP_ROWS))
    yield search(
        "by tf-idf",
        "questions",
        (ROWS, TFIDF_ROWS),
        ", model => pgir.tfidf()",
        "--model tfidf",
        model="tfidf",
    )
    for model in ["bm25(k3=0)", "bm25(variant=bm25+)", *OTHER_MODELS]:
        arguments = f", model => pgir.model('{model}')"
        yield search(
            f"by {model}", "questions", PLAIN_SEARCH, arguments, f"--model {model}", model=model
        )
    for name, column in {"boost": "popularity", "collapse": "account"}.items():
        arguments, flags = f", {name} => '{column}'", f"--{name} {column}"
        yield search(f"with {name}", "questions", PLAIN_SEARCH, arguments, flags, **{name: column})
    typing = [{"query": v["query"][:-1]} for v in inputs["web"]]
    for mode, kind in {"web": "web", "instant": typing}.items():
        arguments = f", mode => '{mode}'"
        yield search(
            f"in mode {mode}", kind, (GIN, TS_RANK), arguments, f"--mode {mode}", mode=mode
        )
    yield search(
        "for all words", "web", (GIN, TS_RANK), ", mode => 'all'", "--mode all", mode="all"
    )
    yield search(
        "with a filter that keeps 1%",
        "questions",
        (GIN, ranked_rows("tenant = 7")),
        """, filter => '{"tenant": 7}'""",
        '--filter {{"tenant":7}}',
        filter=TENANT,
    )
    yield search(
        "with a filter that keeps 50%",
        "questions",
        PLAIN_SEARCH,
        """, filter => '{"tenant": {"<": 50}}'""",
        '--filter {{"tenant":{{"<":50}}}}',
        filter=HALF,
    )
    yield search("as a tenant with 1%", "questions", (GIN, ranked_rows("true")), as_tenant=True)
    yield in_query_mode("for +a +b", "intersection", (GIN, TS_RANK))
    yield in_query_mode("for a phrase", "phrase", (GIN, TS_RANK))
    yield Case(
        "search for a phrase of stop words",
        """SELECT * FROM docs.search('"to be or not to be"', mode => 'query')""",
        ("ILIKE", "SELECT id FROM docs WHERE body ILIKE '%%to be or not to be%%' LIMIT 10"),
        [{}],
    )
    by_tsquery = TS_RANK.replace("websearch_to_tsquery('english', %(query)s)", "{}")
    yield in_query_mode(
        "for a prefix*",
        rewritten("prefixes", "{}*"),
        (GIN, by_tsquery.format("to_tsquery('simple', %(word)s || ':*')")),
    )
    yield in_query_mode(
        "for a typo~",
        rewritten("slips", "{}~"),
        (
            "pg_trgm, then search",
            """SELECT * FROM docs.search_terms(
                   ARRAY(SELECT term FROM plain_terms WHERE word %% %(word)s
                         ORDER BY word <-> %(word)s LIMIT 10))""",
        ),
    )
    yield in_query_mode(
        "for a phrase 100 times",
        [{"query": " ".join([v["query"]] * 100)} for v in inputs["phrase"]],
        (GIN, TS_RANK),
    )
    yield in_query_mode(
        "for a NOT b",
        [{"query": v["query"].replace(" +", " -").lstrip("+")} for v in inputs["intersection"]],
        (GIN, TS_RANK),
    )


def other_rankings(inputs):
    hits = inputs["hits"]
    yield Case(
        "search_terms",
        "SELECT * FROM docs.search_terms(%(terms)s)",
        PLAIN_SEARCH,
        hits,
        lambda index, v: index.search_terms(v["terms"]),
        "search-terms docs {term}",
    )
    yield Case(
        "scores",
        counted("SELECT * FROM docs.scores(%(query)s)"),
        (ROWS, counted(SCORED_ROWS)),
        hits,
        lambda index, v: index.scores(v["query"]),
    )
    for mode, kind, tsquery in [
        ("any", "questions", ANY_WORD),
        ("all", "web", "plainto_tsquery('english', %(query)s)"),
        ("query", "intersection", "websearch_to_tsquery('english', %(query)s)"),
    ]:
        yield Case(
            f"matches in mode {mode}",
            counted(f"SELECT * FROM docs.matches(%(query)s, '{mode}')"),
            (GIN, counted(f"SELECT id FROM vectors WHERE lexemes @@ (SELECT {tsquery})")),
            inputs[kind],
            lambda index, v, mode=mode: index.matches(v["query"], mode=mode),
        )
    by_terms = "SELECT * FROM docs.search_terms(%({0}_terms)s, %({0}_weights)s)"
    yield Case(
        "more_like_this",
        "SELECT * FROM docs.more_like_this(%(id)s)",
        ("search by its terms", by_terms.format("like")),
        hits,
        lambda index, v: index.more_like_this(v["id"]),
        "similar docs {id}",
    )
    yield Case(
        "feedback",
        "SELECT * FROM docs.feedback(%(query)s)",
        ("its two searches", f"{PLAIN_SEARCH[1]} UNION ALL {by_terms.format('feedback')}"),
        hits,
        lambda index, v: index.feedback(v["query"]),
        "search docs --model bm25+rm3 -- {query}",
    )
    yield Case(
        "expand",
        "SELECT * FROM docs.expand(%(query)s)",
        (
            "search, then tsvector",
            """SELECT lexeme, sum(score * cardinality(positions))
               FROM docs.search(%(query)s) JOIN vectors USING (id), unnest(lexemes)
               GROUP BY 1 ORDER BY 2 DESC LIMIT 10""",
        ),
        hits,
        lambda index, v: index.expand(v["query"]),
    )
    ranking = "(SELECT jsonb_agg(hit) FROM docs.search(%(query)s, 100, pgir.{}()) AS hit)"
    rankings = f"ARRAY[{ranking.format('bm25')}, {ranking.format('in_expb2')}]"
    yield Case(
        "pgir.fuse (two searches of 100)",
        counted(f"SELECT * FROM pgir.fuse({rankings})"),
        ("its two searches", f"SELECT cardinality({rankings})"),
        hits,
    )


def counts(inputs):
    matching = f"FROM vectors JOIN docs USING (id) WHERE lexemes @@ (SELECT {ANY_WORD})"
    yield Case(
        "count",
        "SELECT docs.count(%(query)s)",
        (GIN, f"SELECT count(*) FROM vectors WHERE lexemes @@ (SELECT {ANY_WORD})"),
        inputs["web"],
        lambda index, v: index.count(v["query"]),
        "count docs -- {query}",
    )
    yield Case(
        "count of a filter alone",
        """SELECT docs.count(NULL, filter => '{"tenant": 7}')""",
        ("B-tree", "SELECT count(*) FROM docs WHERE tenant = 7"),
        python=lambda index, v: index.count(None, filter=TENANT),
    )
    yield Case(
        "keys",
        counted("""SELECT * FROM docs.keys('{"tenant": 7}')"""),
        ("B-tree", counted("SELECT id FROM docs WHERE tenant = 7")),
    )
    for name, column in {"an attribute": "category", "another column": "region"}.items():
        yield Case(
            f"facets of {name}",
            f"SELECT * FROM docs.facets(%(query)s, '{{{column}}}')",
            (GIN, f"SELECT {column}, count(*) {matching} GROUP BY 1 ORDER BY 2 DESC LIMIT 10"),
            inputs["web"],
            lambda index, v, column=column: index.facets(v["query"], [column]),
            f"facets docs --columns {column} -- {{query}}",
        )
    yield Case(
        "page",
        "SELECT docs.page(%(query)s, facets => '{category}')",
        PLAIN_SEARCH,
        inputs["web"],
        lambda index, v: index.page(v["query"], mode="any", facets=["category"]),
    )


def page_tools(inputs):
    hits = inputs["hits"]
    bags = WEIGHTS.format("plain_bags", "plain_terms")
    yield Case(
        "explain",
        "SELECT * FROM docs.explain(%(query)s, %(id)s)",
        (ROWS, f"{bags} WHERE id = %(id)s AND term = ANY ({TERMS})"),
        hits,
        lambda index, v: index.explain(v["query"], v["id"]),
        "explain docs -- {query} {id}",
    )
    yield Case(
        "explain by tf-idf",
        "SELECT * FROM docs.explain(%(query)s, %(id)s, pgir.tfidf())",
        (ROWS, f"{bags} WHERE id = %(id)s AND term = ANY ({TERMS})"),
        hits,
        lambda index, v: index.explain(v["query"], v["id"], model="tfidf"),
    )
    yield Case(
        "snippet",
        "SELECT docs.snippet(%(query)s, %(id)s)",
        (
            "ts_headline",
            f"SELECT ts_headline('english', body, {ANY_WORD}) FROM docs WHERE id = %(id)s",
        ),
        hits,
        lambda index, v: index.snippet(v["query"], v["id"]),
        "snippet docs -- {query} {id}",
    )
    similar = """SELECT word FROM plain_terms WHERE word %% %(query)s
                 ORDER BY word <-> %(query)s, df DESC LIMIT 5"""
    yield Case(
        "suggest",
        "SELECT * FROM docs.suggest(%(query)s)",
        ("pg_trgm", similar),
        inputs["slips"],
        lambda index, v: index.suggest(v["query"]),
        "suggest docs {query}",
    )
    yield Case(
        "complete",
        "SELECT * FROM docs.complete(%(query)s)",
        (
            "B-tree of words",
            """SELECT word, df FROM plain_terms WHERE word BETWEEN %(query)s AND %(query)s || 'zzzz'
               ORDER BY df DESC LIMIT 10""",
        ),
        inputs["prefixes"],
        lambda index, v: index.complete(v["query"]),
        "complete docs {query}",
    )
    for name, kind in {"suggest": "slips", "complete": "prefixes"}.items():
        yield Case(
            f"{name} with a filter that keeps 1%",
            f"""SELECT * FROM docs.{name}(%(query)s, filter => '{{"tenant": 7}}')""",
            ("no filter", f"SELECT * FROM docs.{name}(%(query)s)"),
            inputs[kind],
            lambda index, v, name=name: getattr(index, name)(v["query"], filter=TENANT),
            name + ' docs --filter {{"tenant":7}} {query}',
        )
    yield Case(
        "top_terms of 1%",
        """SELECT * FROM docs.top_terms(filter => '{"tenant": 7}')""",
        (
            "ts_stat",
            """SELECT term, nentry * ln(nentry::float8 / cf)
               FROM ts_stat('SELECT lexemes FROM vectors JOIN docs USING (id)
                             WHERE tenant = 7') AS s
               JOIN plain_terms ON term = s.word ORDER BY 2 DESC LIMIT 10""",
        ),
        python=lambda index, v: index.top_terms(filter=TENANT),
        cli='top-terms docs --filter {{"tenant":7}}',
    )
    yield Case(
        "top_terms of all",
        "SELECT * FROM docs.top_terms()",
        (
            "table of terms",
            """SELECT term FROM plain_terms, plain_stats
               ORDER BY cf * log(documents::float8 / df) DESC LIMIT 10""",
        ),
        python=lambda index, v: index.top_terms(),
    )


def views(inputs):
    def view(name, where, label, baseline, index="docs"):
        return Case(
            f"{name} {'of one ' + where if where else '(whole, small table)'}",
            counted(f"SELECT * FROM {index}.{name}" + (where and f" WHERE {where} = %({where})s")),
            (label, counted(baseline.replace("?", f"%({where})s"))),
            inputs["hits"],
        )

    yield Case(
        "stats",
        "SELECT * FROM docs.stats",
        ("table", "SELECT * FROM plain_stats"),
        inputs["hits"],
        lambda index, v: index.stats(),
    )
    yield view("documents", "id", "table", "SELECT * FROM plain_documents WHERE id = ?")
    yield view("terms", "term", "table", "SELECT * FROM plain_terms WHERE term = ?")
    for where, table in {"term": "plain_postings", "id": "plain_bags"}.items():
        yield view("postings", where, ROWS, f"SELECT term, id, tf FROM {table} WHERE {where} = ?")
        yield view("field_postings", where, ROWS, f"SELECT * FROM {table} WHERE {where} = ?")
        yield view("bm25", where, ROWS, f"{WEIGHTS.format(table, 'plain_terms')} WHERE {where} = ?")
    places = PLACES.format("vectors")
    yield view("positions", "id", GIN, f"{places} WHERE id = ?")
    yield view(
        "positions",
        "term",
        GIN,
        f"{places} WHERE lexemes @@ quote_literal(?::text)::tsquery AND lexeme = ?",
    )
    for name, label, baseline in [
        ("documents", "table", "TABLE small_documents"),
        ("terms", "table", "TABLE small_terms"),
        ("postings", ROWS, "SELECT term, id, tf FROM small_postings"),
        ("bm25", ROWS, WEIGHTS.format("small_postings", "small_terms")),
        ("positions", GIN, PLACES.format("small_vectors")),
    ]:
        yield view(name, "", label, baseline, "small")


def ask_with_vector(method, question, options, index, values):
    return getattr(index, method)(*map(values.get, question), values["vector"], **options)


def vectors(inputs):
    bare = """SELECT id, embedding <=> %(embedding)s::vector FROM sample WHERE {}
              ORDER BY {} LIMIT {}"""
    exactly = "(embedding <=> %(embedding)s::vector) + 0"
    for name, arguments, options, baseline in [
        ("", "", {}, bare.format("true", 2, 10)),
        (" exactly", ", exact => true", {"exact": True}, bare.format("true", exactly, 10)),
        (
            " with a filter that keeps 1%",
            """, filter => '{"tenant": 7}'""",
            {"filter": TENANT},
            bare.format("tenant = 7", exactly, 10),
        ),
    ]:
        yield Case(
            f"nearest{name}",
            f"SELECT * FROM sample.nearest(%(embedding)s::text{arguments})",
            ("pgvector", baseline),
            inputs["hits"],
            lambda index, v, options=options: index.nearest(v["vector"], **options),
            index="sample",
            before="SET hnsw.ef_search = 150",  # as deep as nearest goes
        )
    yield Case(
        "hybrid",
        "SELECT * FROM sample.hybrid(%(query)s, %(embedding)s::text)",
        (
            "search and pgvector",
            "SELECT id, score FROM sample.search(%(query)s, 100)"
            f" UNION ALL ({bare.format('true', 2, 100)})",
        ),
        inputs["hits"],
        lambda index, v: index.hybrid(v["query"], v["vector"]),
        index="sample",
        before="SET hnsw.ef_search = 330",
    )
    for name, question in {"nearest": [], "hybrid": ["query"]}.items():
        call = f"SELECT * FROM sample.{name}({'%(query)s, ' * len(question)}%(embedding)s::text"
        for option, value in {"skip": 100, "collapse": "tenant"}.items():
            yield Case(
                f"{name} with {option}",
                f"{call}, {option} => '{value}')",
                (f"no {option}", f"{call})"),
                inputs["hits"],
                partial(ask_with_vector, name, question, {option: value}),
                index="sample",
            )
    attach = "SELECT pgir.attach_vectors('sample', 'embedding')"
    detach = "SELECT pgir.detach_vectors('sample')"
    owned = {"index": "sample", "as_owner": True}
    yield Case(
        "pgir.attach_vectors (reusing an index)",
        attach,
        None,
        python=lambda index, v: index.attach_vectors("embedding"),
        before=detach,
        **owned,
    )
    yield Case(
        "pgir.detach_vectors",
        detach,
        None,
        python=lambda index, v: index.detach_vectors(),
        after=attach,
        **owned,
    )
    yield Case(
        "pgir.set_embedding_model",
        "SELECT pgir.set_embedding_model('sample', 'synthetic')",
        None,
        python=lambda index, v: index.set_embedding_model("synthetic"),
        **owned,
    )
    yield Case("pgir.require_vectors", "SELECT pgir.require_vectors('sample')", ROUND_TRIP)
    yield Case(
        "pgir.count_embeddings",
        "SELECT pgir.count_embeddings('sample')",
        ("table", "SELECT count(embedding) FROM sample"),
        **owned,
    )
    cleared = """SELECT pgir.set_embedding_model('sample', 'synthetic');
                 UPDATE sample SET embedding = NULL WHERE id <= 10"""
    yield Case(
        "unembedded (ten rows)",
        "SELECT * FROM sample.unembedded(10)",
        ("table", "SELECT id, body FROM sample WHERE embedding IS NULL ORDER BY id LIMIT 10"),
        before=cleared,
        **owned,
    )
    yield Case(
        "store_embeddings (ten rows, with unembedded)",
        """SELECT sample.store_embeddings('synthetic', array_agg(id), array_agg(fingerprint),
                                          array_agg(%(embedding)s::text))
           FROM sample.unembedded(10)""",
        ("UPDATE", "UPDATE sample SET embedding = %(embedding)s::vector WHERE id <= 10"),
        inputs["hits"],
        before=cleared,
        **owned,
    )
    yield Case(
        "pgir.vectors", "TABLE pgir.vectors", None, python=lambda index, v: index.vectors(), **owned
    )


def upkeep():
    gin = "CREATE INDEX spare_gin ON small USING gin (to_tsvector('english', body))"
    create = "SELECT pgir.create_index('small', '{body}', name => 'spare', if_not_exists => true)"
    drop = "SELECT pgir.drop_index('spare', if_exists => true); DROP INDEX IF EXISTS spare_gin"
    small, whole = {"index": "small", "as_owner": True}, {"index": None, "as_owner": True}
    yield Case(
        "pgir.create_index (small table)",
        create,
        ("GIN", gin),
        python=lambda db, v: db.create_index("small", ["body"], name="spare"),
        cli="create-index small --fields body --name spare",
        after=drop,
        **whole,
    )
    yield Case(
        "pgir.create_index_concurrently (small table)",
        "CALL pgir.create_index_concurrently('small', '{body}', name => 'spare')",
        ("GIN", gin.replace("INDEX", "INDEX CONCURRENTLY")),
        python=lambda db, v: db.create_index_concurrently("small", ["body"], name="spare"),
        after=drop,
        **whole,
    )
    yield Case(
        "pgir.alter_index (small table)",
        "CALL pgir.alter_index('small')",
        ("rebuild", "SELECT small.rebuild()"),
        python=lambda db, v: db.alter_index("small"),
        cli="alter-index small",
        **whole,
    )
    retype = "CALL pgir.alter_table('small', 'ALTER COLUMN body TYPE {}')"
    yield Case(
        "pgir.alter_table (small table)",
        retype.format("varchar"),
        ("rebuild", "SELECT small.rebuild()"),
        after=retype.format("text"),
        **whole,
    )
    yield Case(
        "pgir.set_synonyms",
        """SELECT pgir.set_synonyms('small', '[["ml", "machine learning"]]')""",
        None,
        python=lambda index, v: index.set_synonyms([["ml", "machine learning"]]),
        cli='set-synonyms small [["ml","learning"]]',
        after="SELECT pgir.set_synonyms('small', '[]')",
        **small,
    )
    yield Case("pgir.synonyms", "SELECT pgir.synonyms('small')", ROUND_TRIP, as_owner=True)
    yield Case(
        "pgir.drop_index (small table)",
        "SELECT pgir.drop_index('spare')",
        None,
        python=lambda db, v: db.drop_index("spare"),
        cli="drop spare",
        before=create,
        **whole,
    )
    yield Case(
        "rebuild (small table)",
        "SELECT small.rebuild()",
        ("GIN", gin),
        python=lambda index, v: index.rebuild(),
        cli="maintain small --rebuild",
        after=drop,
        **small,
    )
    yield Case(
        "verify (small table)",
        "SELECT * FROM small.verify()",
        (
            "to_tsvector again",
            "SELECT id FROM small JOIN small_vectors USING (id)"
            " WHERE lexemes <> to_tsvector('english', body)",
        ),
        python=lambda index, v: index.verify(),
        cli="verify small",
        **small,
    )
    yield Case(
        "maintain (nothing pending)",
        "SELECT docs.maintain()",
        None,
        python=lambda index, v: index.maintain(),
        cli="maintain docs",
        as_owner=True,
    )
    yield Case(
        "pgir.indexes",
        "TABLE pgir.indexes",
        (
            "pg_indexes",
            "SELECT *, pg_relation_size(indexname::text) FROM pg_indexes"
            " WHERE schemaname = 'public'",
        ),
        python=lambda db, v: db.indexes(),
        cli="list",
        **whole,
    )
    yield Case(
        "pgir.progress",
        "TABLE pgir.progress",
        ("PostgreSQL's own", "TABLE pg_stat_progress_create_index"),
        python=lambda db, v: db.progress(),
        cli="progress",
        **whole,
    )
    yield Case(
        "pgir.create_analyzer",
        "SELECT pgir.create_analyzer('spare')",
        None,
        python=lambda db, v: db.create_analyzer("spare"),
        cli="analyzer create spare",
        after="SELECT pgir.drop_analyzer('spare')",
        **whole,
    )
    yield Case(
        "pgir.drop_analyzer",
        "SELECT pgir.drop_analyzer('spare')",
        None,
        python=lambda db, v: db.drop_analyzer("spare"),
        cli="analyzer drop spare",
        before="SELECT pgir.create_analyzer('spare')",
        **whole,
    )


def helpers(inputs):
    yield Case(
        "pgir.tokenize",
        "SELECT * FROM pgir.tokenize(%(query)s)",
        ("to_tsvector", "SELECT * FROM unnest(to_tsvector('english', %(query)s))"),
        inputs["sentences"],
        lambda db, v: db.tokenize(v["query"]),
        "tokenize -- {query}",
        index=None,
    )
    yield Case(
        "pgir.extra_terms",
        "SELECT * FROM pgir.extra_terms(%(query)s)",
        ("tokenize", "SELECT * FROM pgir.tokenize(%(query)s)"),
        inputs["sentences"],
    )
    yield Case("pgir.analyzers", "TABLE pgir.analyzers", ("pg_ts_config", "TABLE pg_ts_config"))
    for model in ["bm25", "tfidf", *OTHER_MODELS]:
        yield Case(f"pgir.{model}", f"SELECT pgir.{model}()", ROUND_TRIP)
    yield Case(
        "pgir.model", "SELECT pgir.model(%(text)s)", ROUND_TRIP, [{"text": "bm25(k1=0.9)"}] * 5
    )


def cases(inputs):
    return [
        *searches(inputs),
        *other_rankings(inputs),
        *counts(inputs),
        *page_tools(inputs),
        *views(inputs),
        *vectors(inputs),
        *upkeep(),
        *helpers(inputs),
    ]
