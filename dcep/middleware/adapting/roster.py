"""What the sink knows of where one generation's operators run."""

from collections.abc import Iterator, Mapping

from dcep.cep.operators import Tree
from dcep.middleware.messages import Hosts, Status
from dcep.middleware.placing.proposals import Layout
from dcep.placement._problem import Problem


class Roster:
    def __init__(self, tree: Tree, sent_to: Mapping[int, Hosts]) -> None:
        """`sent_to` has the hosts that the sink chose itself, by operator; it may still grow."""
        self.statuses: list[dict[int, Status]] = [{} for _ in tree]  # by operator and replica
        self._sent_to = sent_to
        self._nodes: tuple[int, set[int]] | None = None

    def hear(self, status: Status) -> None:
        """Reports from one host come in order."""
        self._nodes = None
        known = self.statuses[status.key[1]].setdefault(status.replica, status)
        if _age(status) >= _age(known):
            self.statuses[status.key[1]][status.replica] = status

    def hosts(self, operator: int) -> Hosts:
        heard = {replica: status.address.node for replica, status in self.statuses[operator].items()}
        hosts = dict(enumerate(self._sent_to.get(operator, ()))) | heard
        return tuple(hosts[replica] for replica in sorted(hosts))

    def awaited(self, operator: int) -> Hosts:
        """While it moves: its destination, and the nodes from which its state is fetched."""
        return tuple(node for status in self.statuses[operator].values() for node in status.awaits)

    def nodes(self) -> set[int]:
        """All that the query depends on."""
        if self._nodes is None or self._nodes[0] != len(self._sent_to):
            ids = range(len(self.statuses))
            self._nodes = (
                len(self._sent_to),
                {node for id in ids for node in (*self.hosts(id), *self.awaited(id))},
            )
        return self._nodes[1]

    @property
    def is_settled(self) -> bool:
        """Whether every operator has reported, and none is on its way."""
        return all(statuses and not self.awaited(id) for id, statuses in enumerate(self.statuses))

    def layout(self, problem: Problem) -> Layout:
        return [self.hosts(part.operators[0]) if part.pin is None else (part.pin,) for part in problem.parts]

    def distances(self) -> Iterator[tuple[frozenset[int], int | None]]:
        for status in (status for statuses in self.statuses for status in statuses.values()):
            yield from ((frozenset((status.address.node, other)), hops) for other, hops in status.hops)


def _age(status: Status) -> tuple[int, bool]:
    return status.address.epoch, bool(status.awaits)
