"""${message}"""

from alembic import op

from pgir.install import format_step, run_statements

revision = "${up_revision}"
down_revision = "${down_revision}"


def upgrade() -> None:
    run_statements(op.get_bind(), [format_step(revision)])


def downgrade() -> None:
    raise SystemExit("pgir's format steps go forward only.")
