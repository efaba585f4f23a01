"""The types and tables of schema pgir."""

from alembic import op

from pgir.install import format_step, run_statements

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_statements(op.get_bind(), [format_step(revision)])


def downgrade() -> None:
    raise SystemExit("pgir's format steps go forward only.")
