"""The commands that search an index."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import click

from pgir import demo as sample
from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options, model_option, wants_json
from pgir.cli.output import show
from pgir.client.results import Page, Ranked
from pgir.client.systems import read_system
from pgir.client.tables import printable, table
from pgir.database import connect
from pgir.index import Index

_NEXT_STEPS = f"""\
The documents are in table {sample.NAME}, and their index is schema {sample.NAME}.
Open psql with "pgir psql" (given the same --dsn, if any) and try:

  SELECT s.rank, s.score, d.name, left(d.doc, 50) AS doc
  FROM {sample.NAME}.search('parse command line options') s
  JOIN {sample.NAME} d ON d.name = s.id
  ORDER BY s.rank;

  SELECT * FROM {sample.NAME}.explain('remove a directory tree', 'shutil.rmtree');

  INSERT INTO {sample.NAME} VALUES ('mine', 'mine', 'Searchable at once: aardvark.');
  SELECT * FROM {sample.NAME}.search('aardvarks');"""


@click.command()
@database_options
def demo() -> None:
    """Index and search Python's own docstrings, with no set-up."""
    with connect(chosen_dsn()) as db:
        index = db.load(sample.NAME, sample.docstrings(), key="name", fields=["doc"], replace=True)
        hits = index.search(sample.QUERY, k=5)
        paragraphs = [
            f"Indexed {index.stats().documents:,} docstrings from Python's standard library.",
            f"$ pgir search {sample.NAME} {shlex.quote(sample.QUERY)} -k 5",
            _hits_as_text(index, hits),
            _NEXT_STEPS,
        ]
    if not chosen_dsn():
        paragraphs.insert(1, 'The embedded server runs until "pgir server stop".')
    show(_hits_as_json(hits), "\n\n".join(paragraphs))


@click.command()
@click.argument("name")
@click.argument("query")
@options.ranking_options
@options.mode_option
@click.option(
    "--relevant", metavar="ID,ID", type=options.comma_separated, help="Documents for feedback."
)
@click.option(
    "--non-relevant",
    metavar="ID,ID",
    type=options.comma_separated,
    help="Documents for +rocchio to move away from.",
)
@options.boost_option
@options.collapse_option
@options.sort_option
@click.option("--max-distance", type=float, help="Leave out neighbours that are further away.")
@database_options
def search(name: str, query: str, model: str | None, **settings: Any) -> None:
    """Show the documents that best match QUERY. With embeddings, try --model dense or hybrid."""

    def find(index: Index, **options: Any) -> Sequence[Ranked]:
        return read_system(index, model or "bm25").search(query, **options)

    _show_hits(name, find, **settings)


@click.command()
@click.argument("name")
@click.argument("query", required=False)
@options.ranking_options
@options.mode_option
@options.boost_option
@options.collapse_option
@options.sort_option
@click.option("--facets", metavar="C,C", type=options.comma_separated, help="What to count.")
@click.option("--facet-k", type=int, help="How many values of each facet.")
@click.option("--ranges", metavar="JSON", type=options.json_object, help="Edges of intervals.")
@click.option("--selected", metavar="JSON", type=options.json_object, help="Ticked values.")
@click.option("--columns", metavar="C,C", type=options.comma_separated, help="Each row's columns.")
@click.option("--highlight", metavar="F,F", type=options.comma_separated, help="Fields to mark.")
@click.option("--words", type=int, help="The length of a snippet.")
@database_options
def page(name: str, query: str | None, **settings: Any) -> None:
    """Show a page of the matches of QUERY, or of all rows, with the total and the facets."""
    settings = {name: value for name, value in settings.items() if value is not None}
    with connect(chosen_dsn()) as db:
        found = db.index(name).page(query, html=wants_json(), **settings)
    facets = {
        facet: [{"value": value, "count": count} for value, count in counts.items()]
        for facet, counts in found.facets.items()
    }
    show(asdict(found) | {"facets": facets}, _page_as_text(found, "columns" in settings))


def _page_as_text(page: Page, with_rows: bool) -> str:
    summary = [f"{page.total:,} found."]
    summary += (f'Read "{typed}" as "{word}".' for typed, word in page.corrected.items())
    summary += (f'Left out "{word}".' for word in page.dropped)
    hits = [
        {"rank": hit.rank, "id": hit.id, "score": hit.score}
        | (hit.row if with_rows else {})
        | {"snippet": hit.snippet}
        for hit in page.hits
    ]
    ranges = [{"range": column} | asdict(found) for column, found in page.ranges.items()]
    tables = [table(rows) for rows in (hits, _facet_rows(page.facets), ranges) if rows]
    return "\n\n".join([printable(" ".join(summary)), *tables])


@click.command()
@click.argument("name")
@click.argument("query", required=False)
@options.mode_option
@options.filter_option
@database_options
def count(name: str, query: str | None, **settings: Any) -> None:
    """Count the matches of QUERY, or without one the rows that the filter keeps."""
    with connect(chosen_dsn()) as db:
        total = db.index(name).count(query, **settings)
    show(total, str(total))


@click.command()
@click.argument("name")
@click.argument("query", required=False)
@click.option(
    "--columns", metavar="C,C", required=True, type=options.comma_separated, help="What to count."
)
@options.k_option
@options.mode_option
@options.filter_option
@database_options
def facets(name: str, query: str | None, **settings: Any) -> None:
    """Show the commonest values of some columns among the matches of QUERY, or among all rows."""
    with connect(chosen_dsn()) as db:
        rows = _facet_rows(db.index(name).facets(query, **settings))
    show(rows, table(rows) if rows else "No matches.")


def _facet_rows(facets: dict[str, dict[str | None, int]]) -> list[dict[str, object]]:
    return [
        {"facet": facet, "value": value, "count": count}
        for facet, counts in facets.items()
        for value, count in counts.items()
    ]


@click.command("search-terms")
@click.argument("name")
@click.argument("terms", nargs=-1, required=True)
@click.option("--weights", metavar="X,X", type=options.numbers, help="A weight per term.")
@options.ranking_options
@options.mode_option
@database_options
def search_terms(name: str, terms: tuple[str, ...], **settings: Any) -> None:
    """Search by TERMS that are already analysed."""
    _show_hits(name, Index.search_terms, terms, **settings)


@click.command()
@click.argument("name")
@click.argument("id")
@click.option("--terms", type=int, help="How many of the document's terms to search by.")
@options.ranking_options
@database_options
def similar(name: str, id: str, **settings: Any) -> None:
    """Show the documents most like document ID."""
    _show_hits(name, Index.more_like_this, id, **settings)


@click.command()
@click.argument("name")
@click.argument("query")
@click.argument("id")
@model_option
@options.mode_option
@options.boost_option
@database_options
def explain(name: str, query: str, id: str, **settings: Any) -> None:
    """Show what each word of QUERY adds to the score of document ID."""
    with connect(chosen_dsn()) as db:
        words = [asdict(word) for word in db.index(name).explain(query, id, **settings)]
    show(words, table(words) if words else "Nothing to explain.")


def _show_hits(
    name: str, find: Callable[..., Sequence[Ranked]], *subject: Any, **settings: Any
) -> None:
    with connect(chosen_dsn()) as db:
        index = db.index(name)
        hits = find(index, *subject, **settings, columns=[] if wants_json() else index.fields)
    show(_hits_as_json(hits), _hits_as_text(index, hits))


def _hits_as_json(hits: Sequence[Ranked]) -> list[dict[str, object]]:
    names = ("rank", "id", "score", "distance", "lexical_rank", "dense_rank")
    return [{name: getattr(hit, name) for name in names if hasattr(hit, name)} for hit in hits]


def _hits_as_text(index: Index, hits: Sequence[Ranked]) -> str:
    rows = _hits_as_json(hits)
    for row, hit in zip(rows, hits, strict=True):
        row["text"] = " ".join(str(hit.row.get(field) or "")[:1000] for field in index.fields)
    return table(rows, fit=True) if rows else "No matches."
