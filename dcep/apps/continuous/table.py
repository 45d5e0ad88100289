"""What the sink knows of where one generation's operators run."""

from collections.abc import Mapping
from dataclasses import replace

from dcep.apps.continuous.messages import Order, Status
from dcep.apps.runtime.messages import Hosts
from dcep.apps.runtime.proposals import Layout, Rating, edges_of, rating
from dcep.cep.operators import Tree
from dcep.placement.problem import Problem


class PlacementTable:
    def __init__(self, tree: Tree, sent_to: Mapping[int, Hosts]) -> None:
        """`sent_to` has the hosts that the sink chose itself, by operator; it may still grow."""
        self.statuses: list[dict[int, Status]] = [{} for _ in tree]  # by operator and replica
        self._tree = tree
        self._sent_to = sent_to
        self._nodes: tuple[int, set[int]] | None = None

    def hear(self, status: Status) -> None:
        """Reports from one host come in order."""
        self._nodes = None
        for id in self._tree[status.key[1]].subtree if status.borrowed else [status.key[1]]:
            if _age(status) >= _age(self.statuses[id].setdefault(status.replica, status)):
                self.statuses[id][status.replica] = status

    def status(self, operator: int) -> Status:
        """Of its first replica that has reported."""
        return self.statuses[operator][min(self.statuses[operator])]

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

    def may_follow(self, order: Order) -> bool:
        status = self.status(order.key[1])
        return status.address == order.origin and not status.lent and not status.borrowed

    def with_shared_pinned(self, problem: Problem) -> Problem:
        """An operator that serves several queries stays where it is. Those of another query take no room."""
        parts = list(problem.parts)
        for part in (part for part in problem.parts if part.operators):
            statuses = [self.status(id) for id in part.operators]
            if any(status.lent or status.borrowed for status in statuses):
                own = tuple(id for id in part.operators if not self.status(id).borrowed)
                parts[part.id] = part._replace(pin=statuses[0].address.node, operators=own)
        return problem if parts == list(problem.parts) else replace(problem, parts=tuple(parts))

    def rating(self, problem: Problem, far: float) -> Rating | None:
        """By the hosts' reports; None while one is missing. A route that is missing counts as `far`."""
        pinned = self.with_shared_pinned(problem)
        layout, known = self.layout(pinned), dict[frozenset[int], float]()
        for part in pinned.parts if pinned is not problem else ():  # nobody reports on another query's edges
            if part.parent is not None and part.pin is not None and pinned.parts[part.parent].pin is not None:
                known[frozenset((*layout[part.id], *layout[part.parent]))] = 1
        for status in (status for statuses in self.statuses for status in statuses.values()):
            known |= {
                frozenset((status.address.node, other)): far if hops is None else hops
                for other, hops in status.hops
            }
        if any(a != b and frozenset((a, b)) not in known for a, b in edges_of(pinned, layout)):
            return None
        return rating(pinned, layout, lambda a, b: 0 if a == b else known[frozenset((a, b))])


def _age(status: Status) -> tuple[bool, int, bool]:
    return status.borrowed, status.address.epoch, bool(status.awaits)
