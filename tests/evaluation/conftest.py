import pytest


@pytest.fixture
def zoo(client):
    """The query "cat" ranks documents 1, 2, 3, of which the last two tie."""
    return client.load("zoo", ["cat cat", "cat dog", "cat <script>", "dog dog", "eel fox"])
