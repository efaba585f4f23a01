import pytest

from pgir import labs


@pytest.fixture
def lab_dsn(dsn, admin):
    """An unprivileged role's database, with pgvector."""
    if not admin.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").fetchone():
        pytest.skip("the server has no pgvector")
    admin.execute("CREATE EXTENSION vector")
    return dsn


@pytest.fixture
def solved(lab_dsn):
    """solved(number): ask(query), the rows of a query after that lab's solution, on seed 7."""

    def solve(number):
        lab = labs.find(number)
        return lambda query: (
            labs.run(lab_dsn, lab, lab.folder / "solution.sql", query, seed=7)[0].rows
        )

    return solve


@pytest.fixture
def example(tmp_path):
    """The lab that `new` makes."""
    return labs.new(tmp_path / "rare-words")
