"""The commands that make embeddings and compare vector indexes."""

from dataclasses import asdict
from typing import Any

import click

from pgir.cli.options import chosen_dsn, database_options
from pgir.cli.output import show
from pgir.client.tables import printable
from pgir.database import connect


@click.command()
@click.argument("name")
@click.option("--model", help="A hub name or a folder. Default: the recorded one, or MiniLM.")
@click.option("--column", help="The vector column. Default: the attached one, or embedding.")
@click.option("--query-prefix", metavar="TEXT", help="Put before each query, such as 'query: '.")
@click.option("--passage-prefix", metavar="TEXT", help="Put before each row's text.")
@click.option("--metric", help="cosine (the default), l2, inner_product or l1.")
@click.option("--method", help="The vector index: hnsw (the default), ivfflat or none.")
@click.option("--batch-size", type=int, help="Rows per commit. Default: 128.")
@click.option("--replace", is_flag=True, help="Discard the embeddings and make them all again.")
@database_options
def embed(name: str, **settings: Any) -> None:
    """Embed the rows that have no embedding yet, and index the vectors."""
    with connect(chosen_dsn()) as db:
        index = db.index(name)
        count = index.embed(**settings)
        attached = index.vectors()
    assert attached
    show(
        {"name": name, "embedded": count} | asdict(attached),
        printable(
            f"Embedded {count:,} row{'' if count == 1 else 's'} of {name} with {attached.model}"
            f" (column: {attached.embedding}; vector index: {attached.method})."
        ),
    )


@click.command("compare-vectors")
@click.argument("name")
@click.option("--queries", metavar="FILE", help="Texts to search for. Default: some of the rows.")
@click.option("-k", type=int, default=10, help="How many neighbours. Default: 10.")
@click.option("--sample", type=int, default=100, help="The most queries to use. Default: 100.")
@click.option("--plot", metavar="FILE", help="Draw it into a .png, .svg or .pdf file.")
@database_options
def compare_vectors(name: str, plot: str | None, **settings: Any) -> None:
    """Measure exact search, IVFFlat and HNSW on a copy of the vectors."""
    if plot:
        from pgir.vectors.plot import check_plot

        check_plot(plot)
    with connect(chosen_dsn()) as db:
        comparison = db.index(name).compare_vectors(**settings)
    show(comparison, f"{comparison.title}\n\n{comparison}")
    if plot:
        comparison.write_plot(plot)
