"""A whole page of results, beside pg_search and Meilisearch.

A page has ten hits with snippets, the total, and facets of 10 and of 100 values. The kinds:
  web         two words, in mode web
  keystrokes  each keystroke of two words, in mode instant
  typo        two words, one of them with a typo, in mode web
"""

import json
import sys
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import harness
import indexes
import meili
import psycopg
import workload
from contest import ROUNDS, TRIAL_INPUTS
from indexes import PG_SEARCH, PGIR
from kinds import WITH_ATTRIBUTES
from psycopg.rows import dict_row
from queries import Queries, swap_letters

SYSTEMS = [PGIR, PG_SEARCH, meili.NAME]
FACETS = ["category", "tenant"]
SNIPPET_WORDS = 25
CHECKED_INPUTS = 5


class Kind(NamedTuple):
    title: str
    texts: list[str]
    mode: str
    pg_search_condition: str | None


class Page(NamedTuple):
    total: int
    snippets: list[str]
    facets: dict[str, dict[int, int]]


def page_kinds(queries):
    pairs, rng = queries.word_pairs(), queries.generator("pages")
    texts = [f"{a} {b}" for a, b in pairs]
    typed = texts[: max(1, len(texts) // 5)]
    keystrokes = [text[:size] for text in typed for size in range(1, len(text) + 1)]
    typos = [f"{a} {swap_letters(b, rng)}" for a, b in pairs]
    fuzzy = "body &&& %s::text::pdb.fuzzy(1, f, t)"
    return {
        "web": Kind("Two words, mode `web`", texts, "web", "body &&& %s::text"),
        "keystrokes": Kind("Each keystroke, mode `instant`", keystrokes, "instant", None),
        "typo": Kind("Two words, one with a typo", typos, "web", fuzzy),
    }


def pgir_page(db, mode, prepare, text):
    sql = f"""SELECT {WITH_ATTRIBUTES.name}.page(%s, mode => '{mode}', columns => '{{id}}',
                  facets => '{{{",".join(FACETS)}}}', words => {SNIPPET_WORDS})"""
    page = db.execute(sql, [text], prepare=prepare).fetchone()[0]
    facets = {
        name: {int(each["value"]): each["count"] for each in page["facets"].get(name, [])}
        for name in FACETS
    }
    return Page(page["total"], [hit["snippets"]["body"] for hit in page["hits"]], facets)


def pg_search_page(db, condition, prepare, text):
    """Window functions give the total and the facets from the scan that finds the hits."""
    facets = ", ".join(
        f"pdb.agg('{json.dumps({'terms': {'field': name, 'size': 10}})}') OVER () AS {name}"
        for name in FACETS
    )
    sql = f"""SELECT id, pdb.snippet(body) AS snippet, count(*) OVER () AS total, {facets}
              FROM docs WHERE {condition} ORDER BY pdb.score(id) DESC LIMIT 10"""
    rows = db.cursor(row_factory=dict_row).execute(sql, [text], prepare=prepare).fetchall()
    if not rows:
        return Page(0, [], {name: {} for name in FACETS})
    counts = {
        name: {each["key"]: each["doc_count"] for each in rows[0][name]["buckets"]}
        for name in FACETS
    }
    return Page(rows[0]["total"], [row["snippet"] or "" for row in rows], counts)


def meili_page(client, strategy, text):
    found = client.search(
        "docs",
        q=text,
        limit=10,
        facets=FACETS,
        matchingStrategy=strategy,
        attributesToRetrieve=["id"],
        attributesToHighlight=["body"],
        attributesToCrop=["body"],
        cropLength=SNIPPET_WORDS,
    )
    facets = found["facetDistribution"]
    snippets = [hit["_formatted"]["body"] for hit in found["hits"]]
    # Its own total stops at 1,000, but every match is under one value of a facet.
    return Page(sum(facets[FACETS[0]].values()), snippets, facets)


def ways_to_ask(system, peer, kind):
    """Functions from a text to a page. The fastest one is timed."""
    if system == PGIR:
        return [partial(pgir_page, peer, kind.mode, prepare) for prepare in [False, True]]
    if system == PG_SEARCH:
        conditions = filter(None, [kind.pg_search_condition])
        return [partial(pg_search_page, peer, *way) for way in product(conditions, [False, True])]
    return [partial(meili_page, peer, strategy) for strategy in ["last", "all"]]


def fastest(ways, texts):
    times, failure = {}, None
    for ask in ways:
        try:
            passes = [[harness.milliseconds(ask, text) for text in texts] for _ in range(2)]
            times[ask] = sum(passes[-1])
        except psycopg.Error as error:
            failure = error
    if not times:
        raise failure
    return min(times, key=times.get)


def require_exact(db, kind, text, page):
    """The total and the facets equal plain SQL over the matches."""
    matches = f"{WITH_ATTRIBUTES.name}.matches(%s, mode => '{kind.mode}') JOIN docs USING (id)"
    for name in FACETS:
        counts = dict(db.execute(f"SELECT {name}, count(*) FROM {matches} GROUP BY 1", [text]))
        if page.total != sum(counts.values()) or page.facets[name].items() - counts.items():
            raise AssertionError(f"wrong total or facet {name} for {text!r}")


def measure(kind, peers):
    """A row of the table for each system that can answer this kind."""
    ways = {system: ways_to_ask(system, peer, kind) for system, peer in peers.items()}
    askers = {s: fastest(ways[s], kind.texts[:TRIAL_INPUTS]) for s in peers if ways[s]}
    pages = {system: list(map(ask, kind.texts)) for system, ask in askers.items()}
    for text, page in zip(kind.texts[:CHECKED_INPUTS], pages.get(PGIR, []), strict=False):
        require_exact(peers[PGIR], kind, text, page)
    times = {system: [] for system in askers}
    for _, (system, ask) in product(range(ROUNDS), askers.items()):
        times[system] += [harness.milliseconds(ask, text) for text in kind.texts]
    figures = {system: [mean(ms), harness.percentile(ms, 95)] for system, ms in times.items()}
    for system, theirs in figures.items():
        ours = figures.get(PGIR) if system != PGIR else None
        ratios = [ours[0] / theirs[0], ours[1] / theirs[1]] if ours else [None, None]
        snippets = [snippet for page in pages[system] for snippet in page.snippets]
        marked = sum("</" in snippet for snippet in snippets) / max(1, len(snippets))
        found = mean(page.total > 0 for page in pages[system])
        total = mean(page.total for page in pages[system])
        yield [kind.title, system, *theirs, *ratios, total, f"{found:.0%}", f"{marked:.0%}"]


def build_meili(client, db, rebuild):
    if not rebuild and client.documents("docs") == harness.one(db, "SELECT count(*) FROM docs"):
        return
    rows = db.cursor(row_factory=dict_row).execute(
        f"SELECT id, body, {', '.join(FACETS)} FROM docs"
    )
    settings = {"searchableAttributes": ["body"], "filterableAttributes": FACETS}
    seconds = harness.milliseconds(client.build, "docs", settings, rows.fetchall()) / 1000
    print(f"{meili.NAME} {client.version()} built its index in {seconds:.0f} s")


def parse_options():
    parser = harness.parser(__doc__)
    indexes.add_reuse_options(parser, SYSTEMS)
    add = parser.add_argument
    add("--pg-search-dsn", help="a superuser's, on a second server, which has pg_search")
    add("--meilisearch-folder", type=Path, help="keep its index here for the next run")
    add("--kinds", nargs="+", choices=["web", "keystrokes", "typo"])
    return parser.parse_args()


def main():
    options, failures = parse_options(), []
    with ExitStack() as stack:
        in_postgres = [system for system in options.systems if system != meili.NAME]
        first, databases, _ = workload.connect(stack, options, in_postgres)
        builds = []
        for system, (owner, _) in databases.items():
            index = WITH_ATTRIBUTES if system == PGIR else indexes.pg_search_index(owner)
            builds.append(indexes.ensure(owner, index))
        peers = {system: database.reader for system, database in databases.items()}
        if meili.NAME in options.systems and (
            client := stack.enter_context(meili.server(options.meilisearch_folder))
        ):
            build_meili(client, first.owner, meili.NAME in options.rebuild)
            peers[meili.NAME] = client
        indexes.print_builds(builds)
        if options.build_only:
            return
        header = ["Page", "System", "Mean ms", "95th percentile", "pgir ÷ mean", "pgir ÷ 95th"]
        harness.print_table([*header, "Mean total", "Not empty", "Snippets with a mark"])
        for name, kind in page_kinds(Queries(first.owner, options)).items():
            try:
                for row in measure(kind, peers) if name in (options.kinds or [name]) else []:
                    harness.print_row(row)
            except (psycopg.Error, AssertionError) as error:
                failures.append(f"{name}: {str(error).splitlines()[0]}")
    if failures:
        sys.exit("\n".join(["These failed:", *failures]))


if __name__ == "__main__":
    main()
