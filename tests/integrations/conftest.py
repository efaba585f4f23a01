import pytest
from vectors.conftest import pgvector  # noqa: F401


@pytest.fixture
def own_table(db, client, pgvector):  # noqa: F811
    """An application's table, with an integer key, two fields and no column for metadata."""
    db.execute("""
        CREATE TABLE posts (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, title text, body text,
                            year int NOT NULL DEFAULT 2000, tags text[]);
        INSERT INTO posts (title, body, year, tags)
        VALUES ('Cats', 'aaa', 2019, '{pet}'), ('Dogs and cats', 'bbb', 2021, '{pet,loud}')
    """)
    return client.create_index("posts", ["title", "body"])
