"""What the sink knows of where one generation's operators run."""

from collections.abc import Iterator, Mapping

from dcep.cep.operators import Tree
from dcep.middleware.deciding import Layout
from dcep.middleware.messages import Hosts, Status
from dcep.placement._problem import Problem


class Roster:
    def __init__(self, tree: Tree, sent_to: Mapping[int, Hosts]) -> None:
        """`sent_to` has the hosts that the sink chose itself, by operator; it may still grow."""
        self.statuses: list[dict[int, Status]] = [{} for _ in tree]  # by operator and replica
        self._sent_to = sent_to

    def hear(self, status: Status) -> None:
        """Reports from one host come in order."""
        known = self.statuses[status.key[1]].setdefault(status.replica, status)
        if _age(status) >= _age(known):
            self.statuses[status.key[1]][status.replica] = status

    def hosts(self, operator: int) -> Hosts:
        heard = {replica: status.address.node for replica, status in self.statuses[operator].items()}
        hosts = dict(enumerate(self._sent_to.get(operator, ()))) | heard
        return tuple(hosts[replica] for replica in sorted(hosts))

    def destinations(self, operator: int) -> Hosts:
        """To which it is on its way."""
        return tuple(
            each.leaves_for for each in self.statuses[operator].values() if each.leaves_for is not None
        )

    @property
    def is_settled(self) -> bool:
        """Whether every operator has reported, and none is on its way."""
        return all(statuses and not self.destinations(id) for id, statuses in enumerate(self.statuses))

    def layout(self, problem: Problem) -> Layout:
        return [self.hosts(part.operators[0]) if part.pin is None else (part.pin,) for part in problem.parts]

    def distances(self) -> Iterator[tuple[frozenset[int], int | None]]:
        for status in (status for statuses in self.statuses for status in statuses.values()):
            yield from ((frozenset((status.address.node, other)), hops) for other, hops in status.hops)


def _age(status: Status) -> tuple[int, bool]:
    return status.address.epoch, status.leaves_for is not None
