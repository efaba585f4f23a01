"""The `pgir` command: a shell over the library."""

import logging
import sys
import warnings

import click

from pgir.cli import evaluation, indexes, labs, loading, searching, setup, vectors, words
from pgir.cli.options import database_options
from pgir.client.tables import printable
from pgir.errors import Error


@click.group(
    commands=[
        searching.demo,
        loading.load,
        loading.list_indexes,
        loading.drop,
        searching.search,
        searching.search_terms,
        searching.similar,
        searching.page,
        searching.count,
        searching.facets,
        searching.explain,
        words.suggest,
        words.complete,
        words.snippet,
        words.top_terms,
        words.tokenize,
        words.analyzer,
        vectors.embed,
        vectors.compare_vectors,
        evaluation.evaluate,
        evaluation.tune,
        evaluation.runs,
        indexes.create_index,
        indexes.alter_index,
        indexes.progress,
        indexes.set_synonyms,
        indexes.maintain,
        indexes.verify,
        labs.lab,
        setup.install,
        setup.sql,
        setup.psql,
        setup.server,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pgir", prog_name="pgir")
@database_options
def commands() -> None:
    """Exact BM25 search inside PostgreSQL. Start with "pgir demo"."""


def _plain_warning(message: object, *place: object, **more: object) -> str:
    return f"Warning: {printable(str(message))}\n"


def main() -> None:
    logging.getLogger("pgir").addHandler(logging.StreamHandler())
    logging.getLogger("pgir").setLevel(logging.INFO)
    warnings.formatwarning = _plain_warning
    try:
        commands()
    except Error as error:
        sys.exit("Error: " + "\n".join(map(printable, str(error).split("\n"))))
