"""Alembic's route to the same result as `pgir install`: the same statements."""

import os

import sqlalchemy
from alembic import context

from pgir.client.connections import open_connection
from pgir.install import install, preparation, repeatable_files, run_statements
from pgir.server import Server

if context.is_offline_mode():
    raise SystemExit('For a script, run "pgir sql".')

dsn = context.get_x_argument(as_dictionary=True).get("dsn") or os.environ.get("PGIR_DSN")
engine = sqlalchemy.create_engine(
    "postgresql+psycopg://",
    creator=lambda: open_connection(dsn or Server().start()),
    isolation_level="READ COMMITTED",
    poolclass=sqlalchemy.NullPool,
)

with engine.begin() as connection:
    context.configure(connection, version_table_schema="pgir")
    # Commands that only look, such as "alembic current", have no destination.
    upgrading = "destination_rev" in context.get_context().opts
    if upgrading:
        run_statements(connection, preparation())
    context.run_migrations()
    finished = upgrading and (
        context.get_context().get_current_revision() == context.get_head_revision()
    )
    if finished:
        run_statements(connection, [repeatable_files()])
if finished:
    install(engine)  # which has only the indexes left to upgrade
