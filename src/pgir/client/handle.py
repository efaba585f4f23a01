"""An index, as the layers below the public one call it."""

from pgir.client.connections import Connectable, Link
from pgir.client.matches import MatchCalls
from pgir.client.pages import PageCalls
from pgir.client.rankings import RankingCalls
from pgir.client.steps import Blocking


class IndexCalls(RankingCalls, MatchCalls, PageCalls):
    """A method for each SQL function of an index, blocking or not according to the subclass."""


class IndexHandle(IndexCalls, Blocking):
    """Those methods on a blocking connection."""

    _link: Link

    def __init__(self, connection: Connectable, name: str) -> None:
        super().__init__(Link(connection), name)
        self.refresh()

    @property
    def connection(self) -> Connectable:
        return self._link.connection
