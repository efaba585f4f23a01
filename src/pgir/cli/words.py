"""The commands about words: spelling, passages, telling terms and analyzers."""

from dataclasses import asdict
from typing import Any

import click

from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options
from pgir.cli.output import show
from pgir.client.tables import printable, table
from pgir.database import connect
from pgir.errors import InputError


@click.command()
@click.argument("name")
@click.argument("query")
@options.k_option
@options.filter_option
@database_options
def suggest(name: str, query: str, **settings: Any) -> None:
    """Show likelier spellings of QUERY."""
    with connect(chosen_dsn()) as db:
        found = db.index(name).suggest(query, **settings)
    _show_rows([asdict(row) for row in found], "No suggestions.")


@click.command()
@click.argument("name")
@click.argument("prefix")
@options.k_option
@options.filter_option
@database_options
def complete(name: str, prefix: str, **settings: Any) -> None:
    """Show ways to finish the last word of PREFIX."""
    with connect(chosen_dsn()) as db:
        found = db.index(name).complete(prefix, **settings)
    _show_rows([{"suggestion": text, "df": df} for text, df in found.items()], "No completions.")


@click.command()
@click.argument("name")
@click.argument("query")
@click.argument("id")
@options.mode_option
@click.option("--words", type=int, help="How long the passage is. Default: 30.")
@click.option("--field", help="The field to take it from. Default: the best.")
@click.option("--html", is_flag=True, help="Escape the text and mark with <mark>, not [ ].")
@database_options
def snippet(name: str, query: str, id: str, **settings: Any) -> None:
    """Show the passage of document ID that best matches QUERY."""
    with connect(chosen_dsn()) as db:
        passage = db.index(name).snippet(query, id, **settings)
    if passage is None:
        raise InputError(f'index "{name}" has no document "{id}"')
    show(passage, printable(passage))


@click.command("top-terms")
@click.argument("name")
@options.k_option
@options.filter_option
@database_options
def top_terms(name: str, **settings: Any) -> None:
    """Show the terms that set the rows of a filter apart."""
    with connect(chosen_dsn()) as db:
        _show_rows([asdict(row) for row in db.index(name).top_terms(**settings)], "No terms.")


@click.command()
@click.argument("text")
@click.option("--analyzer", help="Default: english.")
@database_options
def tokenize(text: str, analyzer: str | None) -> None:
    """Show the terms that an analyzer makes of TEXT."""
    with connect(chosen_dsn()) as db:
        _show_rows([asdict(token) for token in db.tokenize(text, analyzer)], "No terms.")


@click.group()
def analyzer() -> None:
    """Define analyzers of your own."""


@analyzer.command()
@click.argument("name")
@click.option("--language", help="A Snowball language, or simple for no stemming.")
@click.option("--stop-words", metavar="W,W", type=options.comma_separated, help="Its whole list.")
@click.option("--keep-accents", is_flag=True, help="Tell cafe from café.")
@click.option("--synonyms", metavar="JSON", type=options.json_value, help='{"car": ["auto"]}')
@click.option("--lemmas", metavar="JSON", type=options.json_object, help='{"mice": "mouse"}')
@click.option("--markup", metavar="html", help="Tags are not words, and entities are read.")
@database_options
def create(name: str, keep_accents: bool, **settings: Any) -> None:
    """Define analyzer NAME."""
    with connect(chosen_dsn()) as db:
        db.create_analyzer(name, fold_accents=not keep_accents, **settings)
    show({"name": name}, f"Created analyzer {printable(name)}.")


@analyzer.command()
@click.argument("name")
@database_options
def drop(name: str) -> None:
    """Remove analyzer NAME, which no index may be using."""
    with connect(chosen_dsn()) as db:
        db.drop_analyzer(name)
    show({"name": name}, f"Dropped analyzer {printable(name)}.")


def _show_rows(rows: list[dict[str, Any]], if_none: str) -> None:
    show(rows, table(rows) if rows else if_none)
