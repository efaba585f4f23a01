"""The options that commands share, which may stand before or after the command's name."""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta[f"pgir.{option.name}"] = value


dsn_option = click.option(
    "--dsn",
    metavar="DSN",
    callback=_remember,
    expose_value=False,
    help="The database. Default: $PGIR_DSN, or else the embedded server.",
)
format_option = click.option(
    "--format",
    type=click.Choice(["text", "json"]),
    callback=_remember,
    expose_value=False,
    help="With json, standard output holds only JSON.",
)
model_option = click.option("--model", help="A ranking model, such as 'bm25(k1=0.9, b=0.4)'.")
boost_option = click.option(
    "--boost", metavar="COLUMN", help="Multiply each score by this numeric column."
)
collapse_option = click.option(
    "--collapse", metavar="COLUMN", help="Show only the best row of each value."
)
sort_option = click.option("--sort", help="Order by columns, as in 'price desc, name'.")
mode_option = click.option(
    "--mode", help="any (the default) or all of the words; query, web or instant."
)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def database_options(command: Command) -> Command:
    return dsn_option(format_option(command))


def chosen_dsn() -> str | None:
    """None means the embedded server."""
    return click.get_current_context().meta.get("pgir.dsn") or os.environ.get("PGIR_DSN") or None


def wants_json() -> bool:
    return click.get_current_context().meta.get("pgir.format") == "json"


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def whole_numbers(text: str) -> list[int]:
    try:
        return [int(item) for item in text.split(",")]
    except ValueError:
        raise ValueError(f"{text!r} is not a list of whole numbers, such as 3,1") from None


def numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in text.split(",")]
    except ValueError:
        raise ValueError(f"{text!r} is not a list of numbers, such as 0.5,1.2") from None


def json_value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from None


def json_object(text: str) -> dict[str, Any]:
    value = json_value(text)
    if not isinstance(value, dict):
        raise ValueError('not a JSON object, such as {"year": 2020}')
    return value


k_option = click.option("-k", type=int, help="How many results.")
filter_option = click.option("--filter", metavar="JSON", type=json_object, help="Rows to keep.")
attributes_option = click.option(
    "--attributes",
    metavar="C,C",
    type=lambda text: comma_separated(text) if text else [],
    help="Columns to keep in the index, for fast filters and facets.",
)
ranking_options = together(
    k_option,
    model_option,
    filter_option,
    click.option("--skip", type=int, help="How many results to pass over, for paging."),
)
