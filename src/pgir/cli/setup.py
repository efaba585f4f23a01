"""The commands that provide a server and put the SQL layer into it."""

import os
import shutil

import click
from psycopg.conninfo import make_conninfo

from pgir.cli.options import chosen_dsn, database_options, dsn_option, format_option
from pgir.cli.output import show
from pgir.client.connections import parse_dsn
from pgir.client.tables import printable
from pgir.database import connect
from pgir.errors import DatabaseError
from pgir.install import script
from pgir.server import Server
from pgir.server.binaries import VERSIONS


@click.command()
@database_options
def install() -> None:
    """Install or upgrade the SQL layer."""
    with connect(chosen_dsn()) as db:
        if left_behind := db.install():
            names = printable(", ".join(left_behind))
            raise DatabaseError(f"pgir is installed, but these indexes were not upgraded: {names}")
    show({"installed": True}, "The SQL layer is installed.")


@click.command()
@click.option("--plain", is_flag=True, help="Leave out psql's backslash commands.")
def sql(plain: bool) -> None:
    """Print the installation script, for psql."""
    click.echo(script(psql=not plain).encode(), nl=False)


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@dsn_option
def psql(arguments: tuple[str, ...]) -> None:
    """Open psql on the database, passing it any further arguments."""
    dsn = chosen_dsn()
    if dsn is None:
        try:
            connect().close()  # starts the server and installs the SQL layer
        except DatabaseError as error:
            # psql is where a failed upgrade gets mended, so it must still open.
            click.echo(f"Warning: cannot install pgir: {printable(error.message)}", err=True)
    program = (dsn and shutil.which("psql")) or str(Server().bin / "psql")
    settings = parse_dsn(dsn or Server().dsn)
    # Other users can read a process's arguments, but not its environment.
    if password := settings.pop("password", None):
        os.environ["PGPASSWORD"] = password
    os.execv(program, [program, "--dbname", make_conninfo(**settings), *arguments])


@click.group()
@format_option
def server() -> None:
    """Control the embedded server, whose files are in $PGIR_HOME."""


@server.command()
@click.option(
    "--postgres",
    type=click.IntRange(VERSIONS[0], VERSIONS[-1]),
    help="The major version of a new server. Default: the newest.",
)
@format_option
def start(postgres: int | None) -> None:
    """Start the server, downloading it the first time."""
    embedded = Server(version=postgres)
    embedded.start()
    _show_status(embedded)


@server.command()
@format_option
def stop() -> None:
    """Stop the server. Its data stays."""
    was_running = Server().stop()
    show({"running": False}, "Stopped." if was_running else "The server was not running.")


@server.command()
@format_option
def status() -> None:
    """Say whether the server is running, and where its files are."""
    _show_status(Server())


@server.command()
@format_option
def dsn() -> None:
    """Start the server and print its libpq connection string."""
    started = Server().start()
    show({"dsn": started}, started)


def _show_status(embedded: Server) -> None:
    pid = embedded.pid
    facts = {"version": embedded.version, "data": embedded.data, "log": embedded.log}
    if pid is not None:
        facts |= {"pid": pid, "dsn": embedded.dsn}
    state = "stopped" if pid is None else "running"
    lines = [f"The embedded server is {state}.", *(f"  {k:8}{v}" for k, v in facts.items())]
    show({"running": pid is not None, **facts}, "\n".join(lines))
