import pytest
from psycopg.rows import dict_row


@pytest.fixture
def rows(db):
    """rows(): table docs as dicts, in order of its key."""
    cursor = db.cursor(row_factory=dict_row)
    return lambda: cursor.execute("TABLE docs ORDER BY 1", prepare=False).fetchall()


@pytest.fixture
def load(client, rows, tmp_path):
    """load(name, content, **options): write a file, load it as docs and return the rows."""

    def write_and_load(name, content=None, **options):
        if content is not None:
            data = (
                content.encode(options.get("encoding", "utf-8"))
                if isinstance(content, str)
                else content
            )
            (tmp_path / name).write_bytes(data)
        client.load("docs", tmp_path / name, replace=not {"append", "sync"} & {*options}, **options)
        return rows()

    return write_and_load
