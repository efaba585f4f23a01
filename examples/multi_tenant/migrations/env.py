from alembic import context
from models import CONNECT_ARGS, URL, Base
from sqlalchemy import create_engine

import pgir

with create_engine(URL, connect_args=CONNECT_ARGS).connect() as connection:
    context.configure(connection, target_metadata=Base.metadata, include_name=pgir.include_name)
    with context.begin_transaction():
        context.run_migrations()
