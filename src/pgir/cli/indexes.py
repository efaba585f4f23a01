"""The commands that make, alter and look after indexes."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options
from pgir.cli.output import show
from pgir.client.tables import printable, table
from pgir.database import Database, connect
from pgir.index import Index

_definition_options = options.together(
    click.option("--analyzer", help="simple, han_bigram, a language or one of your own."),
    click.option("--weights", metavar="N,N", type=options.whole_numbers, help="One per field."),
    options.attributes_option,
)


@click.command("create-index")
@click.argument("source", metavar="TABLE")
@click.option(
    "--fields", metavar="C,C", required=True, type=options.comma_separated, help="What to search."
)
@click.option("--key", metavar="COLUMN", help="Default: the primary key.")
@click.option("--name", help="The index's name. Default: the table's.")
@_definition_options
@click.option("--concurrently", is_flag=True, help="Let writers carry on meanwhile.")
@click.option("--if-not-exists", is_flag=True, help="Do nothing if the table has this index.")
@database_options
def create_index(concurrently: bool, **settings: Any) -> None:
    """Index a table that you have."""
    create = Database.create_index_concurrently if concurrently else Database.create_index
    _build("Created", lambda db: create(db, **settings))


@click.command("alter-index")
@click.argument("name")
@click.option("--fields", metavar="C,C", type=options.comma_separated, help="What to search.")
@_definition_options
@click.option("--table", "source", metavar="TABLE", help="Another table to index instead.")
@click.option("--key", metavar="COLUMN", help="Another column to identify a document.")
@click.option("--blocking", is_flag=True, help="Do it in one transaction, while writers wait.")
@database_options
def alter_index(name: str, **settings: Any) -> None:
    """Build index NAME anew beside the old one, then swap. What is left out stays as it is."""
    _build("Altered", lambda db: db.alter_index(name, **settings))


@click.command()
@database_options
def progress() -> None:
    """Show what each concurrent build is doing."""
    with connect(chosen_dsn()) as db:
        builds = [asdict(build) for build in db.progress()]
    show(builds, table(builds) if builds else "No index is being built.")


@click.command("set-synonyms")
@click.argument("name")
@click.argument("synonyms", metavar="JSON", type=options.json_value)
@database_options
def set_synonyms(name: str, synonyms: Any) -> None:
    """Replace the synonyms of queries: '[["ml", "machine learning"]]', or '[]' for none."""
    with connect(chosen_dsn()) as db:
        db.set_synonyms(name, synonyms)
    show({"name": name, "synonyms": synonyms}, f"Set the synonyms of {printable(name)}.")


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


def _build(done: str, build: Callable[[Database], Index]) -> None:
    with connect(chosen_dsn()) as db:
        index = build(db)
    show(
        {"name": index.name, "key": index.key, "fields": index.fields},
        printable(f"{done} {index.name} (key: {index.key}; fields: {', '.join(index.fields)})."),
    )
