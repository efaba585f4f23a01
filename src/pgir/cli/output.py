"""Printing results as text or JSON."""

import json

import click

from pgir.cli.options import wants_json


def show(result: object, text: str) -> None:
    click.echo(json.dumps(result, default=str) if wants_json() else text)
