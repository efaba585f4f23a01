"""The commands that load, list and drop collections."""

import json
import re
from dataclasses import asdict
from typing import Any

import click

from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options
from pgir.cli.output import show
from pgir.client.tables import printable, table
from pgir.database import connect


def _values(context: click.Context, option: click.Parameter, pairs: list[str]) -> dict[str, Any]:
    """Whole numbers, truth values, lists and quoted texts are JSON, and nothing at all is NULL."""
    values = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals) or name in values:
            raise click.BadParameter(f"write each column once, as in tenant=7, not {pair!r}")
        is_json = re.fullmatch(r'0|-?[1-9][0-9]*|true|false|\[.*]|".*"', text)
        try:
            values[name] = json.loads(text) if is_json else text or None
        except ValueError:
            raise click.BadParameter(f"{text} is not valid JSON") from None
    return values


@click.command()
@click.argument("name")
@click.argument("path")
@click.option("--analyzer", help="simple, han_bigram or a language. Default: english.")
@click.option("--key", metavar="COLUMN", help="The column that identifies a document.")
@click.option("--fields", metavar="C,C", type=options.comma_separated, help="Columns to search.")
@click.option("--weights", metavar="N,N", type=options.whole_numbers, help="A weight per field.")
@options.attributes_option
@click.option("--replace", is_flag=True, help="Replace an earlier load of this name.")
@click.option("--append", is_flag=True, help="Add to an earlier load, updating known keys.")
@click.option("--sync", is_flag=True, help="Add, update and delete rows to match the source.")
@click.option(
    "--value",
    "values",
    metavar="COLUMN=VALUE",
    multiple=True,
    callback=_values,
    help="For every row of this load, such as tenant=7. May be repeated.",
)
@click.option("--passages", metavar="WORDS", type=int, help="Split into passages this long.")
@click.option("--overlap", metavar="WORDS", type=int, help="Of passages. Default: a fifth.")
@click.option("--type", "file_type", help="Such as csv, jsonl or lines. Default: by name.")
@click.option("--encoding", help="Such as cp1252. Default: UTF-8.")
@click.option("--delimiter", help="One character, or tab. Default: told from the file.")
@click.option("--skip-lines", metavar="N", type=int, help="Pass over a title above the table.")
@click.option("--skip-footer", metavar="N", type=int, help="Rows under the table to pass over.")
@click.option("--header", is_flag=True, help="The first row names the columns.")
@click.option(
    "--columns", metavar="C,C", type=options.comma_separated, help="Names, if there is no header."
)
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--decimal", metavar="point|comma", help="How to read 1.234 and 1,234.")
@click.option("--dates", metavar="dmy|mdy", help="How to read 01/02/2024.")
@database_options
def load(name: str, path: str, **settings: Any) -> None:
    """Make table and index NAME from a file, a folder, - for standard input, or irds:NAME."""
    with connect(chosen_dsn()) as db:
        index = db.load(name, path, **settings)
        count = index.stats().documents
    noun = ("passage" if settings["passages"] else "document") + ("" if count == 1 else "s")
    done = f"Loaded {count:,} {noun} into {name}"
    if settings["append"] or settings["sync"]:
        done = f"{name} now has {count:,} {noun}"
    show(
        {"name": name, "documents": count, "key": index.key, "fields": index.fields},
        printable(f"{done} (key: {index.key}; fields: {', '.join(index.fields)})."),
    )


@click.command("list")
@database_options
def list_indexes() -> None:
    """Show the indexes in the database."""
    with connect(chosen_dsn()) as db:
        indexes = [asdict(index) for index in db.indexes()]
    rows = [
        {name: index[name] for name in ("name", "source", "documents", "key", "analyzer")}
        | {"fields": ", ".join(index["fields"]), "MB": f"{index['size'] / 2**20:,.1f}"}
        for index in indexes
    ]
    show(indexes, table(rows) if rows else 'There are no indexes. Make one with "pgir load".')


@click.command()
@click.argument("name")
@database_options
def drop(name: str) -> None:
    """Remove index NAME, and its table if pgir loaded it."""
    with connect(chosen_dsn()) as db:
        with_table = db.drop(name)
    done = (
        f"table and index {name}" if with_table else f"index {name}; its table is yours and stays"
    )
    show({"name": name, "table_dropped": with_table}, printable(f"Dropped {done}."))
