"""A table of random vectors, with pgvector installed after pgir and off the search path."""

import pytest
from vectors.points import Points


@pytest.fixture
def pgvector(admin):
    """Installs pgvector in a schema with an awkward name, and returns its version."""
    available = "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
    version = admin.execute(available).fetchone()
    if version is None:
        pytest.skip("the server has no pgvector")
    admin.execute(
        'CREATE SCHEMA "Ext s"; GRANT USAGE ON SCHEMA "Ext s" TO PUBLIC;'
        'CREATE EXTENSION vector SCHEMA "Ext s"'
    )
    return tuple(map(int, version[0].split(".")))


@pytest.fixture
def make_points(db, pgvector):
    """make_points(count, type="vector"): table and index "docs", with no vectors attached yet."""

    def make(count, type="vector", dimensions=4):
        if type != "vector" and pgvector < (0, 7):
            pytest.skip(f"this pgvector cannot search type {type}")
        return Points(db, count, type, dimensions)

    return make


@pytest.fixture
def points(make_points):
    """Fifty rows, attached with the defaults."""
    points = make_points(50)
    points.attach()
    return points
