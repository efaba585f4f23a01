"""The kinds of query in an application's workload, and each system's ways to ask them."""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from indexes import ATTRIBUTES, GIN, PG_SEARCH, PGIR, TEXTSEARCH, Index, pgir_index

PLAIN = pgir_index("docs")
WITH_ATTRIBUTES = pgir_index("docs_attributes", arguments=ATTRIBUTES)
FOR_ACCESS = pgir_index("docs_access", arguments=", attributes => '{owner,team,is_public}'")
FOR_EXTRAS = pgir_index(
    "docs_extras", arguments=", attributes => '{account,region,published,popularity}'"
)


@dataclass(frozen=True)
class Form:
    """One way to write a query. Peers give keys without scores, which is faster."""

    sql: str
    settings: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    inputs: list[dict]
    forms: dict[str, list[Form]]
    # The true answer, by a path that prunes nothing and takes its filter from the table.
    exact: str | None
    index: Index = PLAIN
    policy: str | None = None
    # Whether the answer is counts, rather than hits.
    counts: bool = False
    # A peer's hits should be pgir's own. Where it ranks otherwise, they should be among these.
    matches: str | None = None
    # Long queries agree least, since the peers count a repeated word in full each time.
    least_agreement: float = 0.4
    # Another kind, to which pgir's time is compared.
    against: str | None = None
    # Whether every version of pgir can answer it, from its default index.
    is_plain: bool = False


def plain_inputs(texts):
    """The words alone are for pg_search's parser, to which punctuation is syntax."""
    return [{"query": text, "words": " ".join(re.findall(r"\w+", text.lower()))} for text in texts]


def pgir_search(index, arguments=""):
    return [Form(f"SELECT id, score FROM {index.name}.search(%(query)s{arguments})")]


def exact_search(index, arguments="", condition=None, k=10, score="score"):
    join = f"JOIN docs USING (id) WHERE {condition}" if condition else ""
    scores = f"{index.name}.scores(%(query)s{arguments})"
    return f"SELECT id, {score} FROM {scores} {join} ORDER BY 2 DESC, id LIMIT {k}"


def textsearch(condition="true", share=1.0, k=10):
    """From a cached plan it ranks `default_limit` rows, and starts again if too few pass."""
    score = "body <@> to_bm25query(%(query)s, 'docs_textsearch')"
    ranked = f"SELECT id FROM docs WHERE {condition} ORDER BY {score} LIMIT {k}"
    limits = {k} if share == 1 else {k, *(min(round(n * k / share), 100_000) for n in [1.5, 3])}
    forms = [Form(ranked, {"pg_textsearch.default_limit": limit}) for limit in sorted(limits)]
    if share <= 0.001:
        scored = f"SELECT id, {score} AS score FROM docs WHERE {condition} OFFSET 0"
        forms.append(
            Form(f"SELECT id FROM ({scored}) AS s WHERE score < 0 ORDER BY score LIMIT {k}")
        )
    return forms


def pg_search(*conditions, k=10):
    ranked = "SELECT id FROM docs WHERE {} ORDER BY pdb.score(id) DESC LIMIT {}"
    return [Form(ranked.format(condition, k)) for condition in conditions]


def pg_search_aggregates(*statements):
    setting = "paradedb.enable_aggregate_custom_scan"
    return [Form(sql, {setting: value}) for sql in statements for value in ["on", "off"]]


def gin(tsquery):
    ranked = f"""SELECT id FROM vectors WHERE lexemes @@ {tsquery}
                 ORDER BY ts_rank(lexemes, {tsquery}) DESC LIMIT 10"""
    # The first suits a plan made for the query, and the second parses it once in a cached plan.
    return [Form(ranked), Form(ranked.replace(tsquery, f"(SELECT {tsquery})"))]


def gin_count(tsquery):
    count = "SELECT count(*) FROM vectors WHERE lexemes @@ {}"
    return [Form(count.format(tsquery)), Form(count.format(f"(SELECT {tsquery})"))]


ANY_WORD, PARSED_WORDS = "body ||| %(query)s", "body @@@ %(words)s"
ANY_LEXEME = "replace(plainto_tsquery('english', %(query)s)::text, ' & ', ' | ')::tsquery"
WEB_SYNTAX = "websearch_to_tsquery('english', %(query)s)"


def ranked(name, title, texts, k=10):
    forms = {
        PGIR: pgir_search(PLAIN, f", {k}"),
        TEXTSEARCH: textsearch(k=k),
        PG_SEARCH: pg_search(ANY_WORD, PARSED_WORDS, k=k),
    }
    return Kind(name, title, plain_inputs(texts), forms, exact_search(PLAIN, k=k), is_plain=True)


def filtered(name, title, inputs, condition, share, index):
    forms = {
        PGIR: pgir_search(index, ", filter => %(filter)s::jsonb"),
        TEXTSEARCH: textsearch(condition, share),
        PG_SEARCH: pg_search(f"{ANY_WORD} AND {condition}", f"{PARSED_WORDS} AND {condition}"),
    }
    return Kind(name, title, inputs, forms, exact_search(index, condition=condition), index)


def with_values(queries, texts, values):
    rng = queries.generator(values)
    return [each | {"value": rng.randrange(values)} for each in plain_inputs(texts)]


def equality(queries, column, values):
    inputs = with_values(queries, queries.mixed(), values)
    inputs = [each | {"filter": json.dumps({column: each["value"]})} for each in inputs]
    share = f"{100 / values:g}"
    title, condition = f"A filter that keeps {share}%", f"{column} = %(value)s::int"
    return filtered(f"filter-{share}", title, inputs, condition, 1 / values, WITH_ATTRIBUTES)


def date_range(queries):
    inputs = []
    for each in with_values(queries, queries.mixed(), 3800):
        start = date(2015, 1, 1) + timedelta(each["value"])
        stop = start + timedelta(200)
        bounds = json.dumps({"published": {">=": str(start), "<": str(stop)}})
        inputs.append(each | {"start": start, "stop": stop, "filter": bounds})
    condition = "published >= %(start)s AND published < %(stop)s"
    return filtered("dates", "A date range that keeps 5%", inputs, condition, 0.05, FOR_EXTRAS)


def tenant_policy(column):
    return f"{column} = current_setting('app.tenant')::int"


def tenant(name, queries, column, values, index):
    """The peers may repeat the policy as a filter. They score with everyone's statistics."""
    condition = f"{column} = %(value)s::int"
    forms = {
        PGIR: pgir_search(index),
        TEXTSEARCH: textsearch(share=1 / values) + textsearch(condition, 1 / values),
        PG_SEARCH: pg_search(ANY_WORD, f"{ANY_WORD} AND {condition}"),
    }
    inputs = with_values(queries, queries.mixed(), values)
    title = f"One tenant of {values:,}"
    return Kind(name, title, inputs, forms, exact_search(index), index, tenant_policy(column))


def access_rule(queries):
    """Mine, my team's, or public: as a filter, and as a policy."""
    inputs = []
    for each in with_values(queries, queries.mixed(), 500):
        rule = [{"owner": each["value"]}, {"team": each["value"] % 20}, {"is_public": True}]
        inputs.append(each | {"filter": json.dumps({"or": rule})})
    condition = "owner = {0} OR team = mod({0}, 20) OR is_public"
    as_filter = Kind(
        "access-filter",
        "Owner, team or public, as a filter",
        inputs,
        {PGIR: pgir_search(FOR_ACCESS, ", filter => %(filter)s::jsonb")},
        exact_search(FOR_ACCESS, condition=condition.format("%(value)s::int")),
        FOR_ACCESS,
    )
    yield as_filter
    yield replace(
        as_filter,
        name="access-policy",
        title="The same as a policy",
        forms={PGIR: pgir_search(FOR_ACCESS)},
        exact=exact_search(FOR_ACCESS),
        policy=condition.format("current_setting('app.tenant')::int"),
        against=as_filter.name,
    )


def sorting(queries):
    index, order = FOR_EXTRAS, "published DESC"
    unsorted = Kind(
        "unsorted",
        "Web queries, by score",
        plain_inputs(queries.web()),
        {PGIR: pgir_search(index)},
        exact_search(index),
        index,
    )
    yield unsorted
    matches = f"{index.name}.scores(%(query)s) JOIN docs USING (id)"
    yield replace(
        unsorted,
        name="sorted",
        title="The same, sorted by date",
        forms={
            PGIR: pgir_search(index, f", sort => '{order.lower()}'"),
            PG_SEARCH: [Form(f"SELECT id FROM docs WHERE {ANY_WORD} ORDER BY {order} LIMIT 10")],
        },
        exact=f"SELECT id, score FROM {matches} ORDER BY {order}, score DESC, id LIMIT 10",
        matches=f"SELECT id FROM {index.name}.matches(%(query)s, among => %(ids)s::int[])",
        against=unsorted.name,
    )


def operators(name, title, inputs, peers, least_agreement=0.8):
    index, mode = PLAIN, ", mode => 'query'"
    return Kind(
        name,
        title,
        inputs,
        {PGIR: pgir_search(index, mode), **peers},
        exact_search(index, mode),
        index,
        matches=f"SELECT id FROM {index.name}.matches(%(query)s{mode}, among => %(ids)s::int[])",
        least_agreement=least_agreement,
    )


def query_language(queries):
    pairs, parsed = queries.word_pairs(), "body @@@ %(query)s"
    yield operators(
        "both",
        "Two words, both required",
        [{"query": f"+{a} +{b}", "words": f"{a} {b}"} for a, b in pairs],
        {PG_SEARCH: pg_search(parsed, "body &&& %(words)s"), GIN: gin(WEB_SYNTAX)},
    )
    peers = {PG_SEARCH: pg_search(parsed), GIN: gin(WEB_SYNTAX)}
    yield operators("without", "a -b", plain_inputs(f"{a} -{b}" for a, b in pairs), peers)
    inputs = plain_inputs(f'"{text}"' for text in queries.phrases())
    yield operators("phrase", "A phrase of two words", inputs, peers)
    # The peers take any word for a stop word, so they find rows that do not hold the quotation.
    inputs = plain_inputs(f'"{text}"' for text in queries.quotations())
    yield operators("quotation", "Four words quoted", inputs, peers, 0.05)
    yield operators(
        "prefix",
        "+word +pref*",
        [{"query": f"+{a} +{b[:4]}*", "word": a, "prefix": f"{b[:4]}:*"} for a, b in pairs],
        {GIN: gin("(to_tsquery('english', %(word)s) && to_tsquery('simple', %(prefix)s))")},
    )
    # pg_search measures edits between stems, and gives all its matches one score.
    fuzzy = pg_search(
        "body ||| %(word)s::text::pdb.fuzzy(2, f, t)",
        "id @@@ paradedb.match('body', %(word)s, distance => 2, transposition_cost_one => true)",
    )
    inputs = [{"query": f"{word}~", "word": word} for word in queries.typos()]
    yield operators("typo", "typo~", inputs, {PG_SEARCH: fuzzy}, least_agreement=0.4)


def count(queries):
    index = WITH_ATTRIBUTES
    forms = {
        PGIR: [Form(f"SELECT {index.name}.count(%(query)s)")],
        PG_SEARCH: pg_search_aggregates(f"SELECT count(*) FROM docs WHERE {ANY_WORD}"),
        GIN: gin_count(ANY_LEXEME),
    }
    exact = f"SELECT count(*) FROM {index.name}.matches(%(query)s)"
    inputs = plain_inputs(queries.web())
    return Kind("count", "Counting the matches", inputs, forms, exact, index, counts=True)


def count_of(kind):
    """Counting the matches of a kind in the query language."""
    mode = "%(query)s, mode => 'query'"
    return replace(
        kind,
        name=f"{kind.name}-count",
        title=f"{kind.title}, counted",
        forms={PGIR: [Form(f"SELECT {kind.index.name}.count({mode})")], GIN: gin_count(WEB_SYNTAX)},
        exact=f"SELECT count(*) FROM {kind.index.name}.matches({mode})",
        counts=True,
        # GIN lets any word stand for a stop word, so it may count far more.
        least_agreement=0,
    )


def facet(name, queries, column, values, index):
    top = f"SELECT {column}, count(*) FROM {{}} GROUP BY {column} ORDER BY 2 DESC LIMIT 10"
    ours = f"SELECT value::int, count FROM {index.name}.facets(%(query)s, '{{{column}}}')"
    terms = json.dumps({"terms": {"field": column, "size": 10}})
    buckets = f"""SELECT bucket -> 'key', (bucket -> 'doc_count')::bigint
        FROM (SELECT pdb.agg('{terms}') FROM docs WHERE {ANY_WORD}) AS found (answer),
             jsonb_array_elements(answer -> 'buckets') AS bucket"""
    theirs = pg_search_aggregates(top.format(f"docs WHERE {ANY_WORD}"))
    forms = {PGIR: [Form(ours)], PG_SEARCH: [*theirs, pg_search_aggregates(buckets)[0]]}
    exact = top.format(f"{index.name}.matches(%(query)s) JOIN docs USING (id)")
    title = f"A facet over {values:,} values"
    return Kind(name, title, plain_inputs(queries.web()), forms, exact, index, counts=True)


def workload(queries):
    """The sixteen kinds that the geometric means cover."""
    return [
        ranked("web", "Web queries", queries.web()),
        ranked("questions", "Questions", queries.questions()),
        ranked("sentences", "Sentences of 16 words", queries.sentences()),
        ranked("paragraphs", "Paragraphs of 100 words", queries.paragraphs()),
        equality(queries, "category", 10),
        equality(queries, "tenant", 100),
        equality(queries, "shelf", 1000),
        tenant("tenant", queries, "tenant", 100, WITH_ATTRIBUTES),
        *query_language(queries),
        count(queries),
        facet("facet", queries, "category", 10, WITH_ATTRIBUTES),
    ]


def phrases(sixteen):
    quoted = [kind for kind in sixteen if kind.name in ["phrase", "quotation"]]
    return [*quoted, *map(count_of, quoted)]


def for_a_large_tenant(queries, function, texts):
    forms = {PGIR: [Form(f"SELECT * FROM {FOR_EXTRAS.name}.{function}(%(query)s)")]}
    kind = Kind(function, function, with_values(queries, texts, 14), forms, None, FOR_EXTRAS)
    yield kind
    title, policy = f"{function} for one tenant of 14", tenant_policy("region")
    yield replace(kind, name=f"tenant-{function}", title=title, policy=policy, against=function)


def extras(queries):
    mixed = ranked("mixed", "Web queries, questions and sentences", queries.mixed())
    return [
        mixed,
        replace(mixed, name="open-policy", title="USING (true)", policy="true", against="mixed"),
        Kind(
            "boost",
            "A heavy-tailed boost",
            mixed.inputs,
            {PGIR: pgir_search(FOR_EXTRAS, ", boost => 'popularity'")},
            exact_search(FOR_EXTRAS, condition="true", score="score * popularity"),
            index=FOR_EXTRAS,
            against="mixed",
        ),
        ranked("top-100", "The top 100", queries.mixed(), 100),
        ranked("top-1000", "The top 1,000", queries.mixed(), 1000),
        replace(
            mixed,
            name="ts-rank",
            title="Any word, beside ts_rank",
            forms={PGIR: mixed.forms[PGIR], GIN: gin(ANY_LEXEME)},
            matches="SELECT id FROM docs.matches(%(query)s, among => %(ids)s::int[])",
        ),
        tenant("small-tenant", queries, "account", 10_000, FOR_EXTRAS),
        date_range(queries),
        facet("wide-facet", queries, "account", 10_000, FOR_EXTRAS),
        *sorting(queries),
        *for_a_large_tenant(queries, "complete", [word[:4] for word in queries.long_words()]),
        *for_a_large_tenant(queries, "suggest", queries.typos()),
    ]
