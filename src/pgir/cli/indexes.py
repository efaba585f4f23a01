"""The commands that make, search and look after indexes."""

import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import click

from pgir import demo as sample
from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options, model_option, wants_json
from pgir.cli.output import show
from pgir.client.models import split_feedback, split_vector_model
from pgir.client.results import Ranked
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
@database_options
def search(
    name: str, query: str, model: str | None, relevant: list[str] | None, **settings: Any
) -> None:
    """Show the documents that best match QUERY. With embeddings, try --model dense or hybrid."""
    kind, arguments = split_vector_model(model or "")
    if kind:
        unfit = {"relevant": relevant, "skip": settings.pop("skip")}
        if kind == "dense":
            unfit["mode"] = settings.pop("mode")
        for option, value in unfit.items():
            if value is not None:
                raise click.UsageError(f"--{option} does not go with --model {kind}")
        find = Index.nearest if kind == "dense" else Index.hybrid
        _show_hits(name, find, query, **arguments, **settings)
        return
    model, feedback = split_feedback(model or "bm25")
    if not feedback and relevant is None:
        _show_hits(name, Index.search, query, model=model, **settings)
    elif settings.pop("mode"):
        raise click.UsageError("--mode does not go with feedback")
    else:
        _show_hits(name, Index.feedback, query, relevant, model=model, **feedback, **settings)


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
@database_options
def explain(name: str, query: str, id: str, **settings: Any) -> None:
    """Show what each word of QUERY adds to the score of document ID."""
    with connect(chosen_dsn()) as db:
        words = [asdict(word) for word in db.index(name).explain(query, id, **settings)]
    show(words, table(words) if words else "Nothing to explain.")


@click.command()
@click.argument("name")
@click.option("--rebuild", is_flag=True, help="Index the whole table afresh.")
@database_options
def maintain(name: str, rebuild: bool) -> None:
    """Fold pending changes into an index and merge its segments."""
    with connect(chosen_dsn()) as db:
        index = db.index(name)
        if rebuild:
            index.rebuild()
        else:
            index.maintain()
    done = "Rebuilt" if rebuild else "Maintained"
    show({"name": name, "rebuilt": rebuild}, f"{done} {printable(name)}.")


@click.command()
@click.argument("name")
@database_options
def verify(name: str) -> None:
    """Compare an index with its table; exit with 1 if they disagree."""
    with connect(chosen_dsn()) as db:
        problems = [asdict(problem) for problem in db.index(name).verify()]
    show(problems, table(problems) if problems else "The index agrees with its table.")
    sys.exit(1 if problems else 0)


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
