"""The types and tables that version 0.3 changes."""

from alembic import op

from pgir.install import format_step, run_statements

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    run_statements(op.get_bind(), [format_step(revision)])


def downgrade() -> None:
    raise SystemExit("pgir's format steps go forward only.")
