"""Multi-sink plans: what the sink finds out for one, and how sinks come to share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, Protocol

import numpy as np

from dcep.cep.operators import Operator, Tree, streams
from dcep.cep.patterns import Atom
from dcep.placement.base import Decision, Policy, View, copied, host, on_producers
from dcep.placement.multi_plans import Crowd, MultiPlan, Spot, Survey
from dcep.placement.planning import Peer, distance_if_known, hops_if_known

MAX_SURVEYED = 256  # nodes, so that an answer fits a frame
MAX_ASKED = 16  # of a stream's producers, which then stand for all

Rows = Mapping[int, Mapping[int, float]]  # by node: the distances that it knows
Likeness = tuple[str, int | None]  # a signature, and the start of what has state
Running = dict[int, list[Spot]]  # by operator: the spots of its subtree


class Roles(Protocol):
    """What every node knows of the deployment."""

    @property
    def sink(self) -> int: ...

    @property
    def leaving(self) -> frozenset[str]: ...

    def producers_of(self, stream: str) -> Crowd: ...


class MultiSink(Policy, kind="multi_sink"):
    """Multi-sink plans, after Akili et al.

    An operator runs at every producer of its most frequent input, and the rarer inputs travel to each copy.
    """

    # To which nodes the sources are asked for their distance: all; ends, which are the sources and the sink;
    # or none, and then all are one hop apart. Only those nodes can be hosts.
    survey: Literal["all", "ends", "none"] = "all"

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        """Where there can be no copies. It asks nobody, and so takes all ways to lead through this node."""
        producers = {stream: tuple(view.sources(stream)) for stream in streams(operators)}
        known = {end: hops_if_known(view, end) for end in _ends(view.node, producers)}
        row = {end: hops for end, hops in known.items() if hops is not None}
        survey = _survey(view.node, producers, {view.node: row}, view.nodes)
        return _decisions(_spots(operators, view, survey, {}), lambda id: view.node)

    async def decide(self, peer: Peer, tree: Tree, roles: Roles, start_ns: int | None) -> dict[int, Decision]:
        """On the sink. `start_ns` is that of a query that shares."""
        producers = {stream: roles.producers_of(stream) for stream in streams(tree)}
        rows = await self._rows(peer, producers, roles) if self.survey != "none" else {}
        staying = frozenset(producers.values()) - {
            producers[each] for each in roles.leaving & producers.keys()
        }
        likenesses = [(each.signature, None if each.stateless else start_ns) for each in tree]
        running: Running = {}
        while True:
            hosts = [spot.node for spots in running.values() for spot in spots if spot.node is not None]
            survey = _survey(peer.node, producers, rows, peer.far if rows else 1, hosts)
            spots = _spots(tree, peer, replace(survey, staying=staying), running)
            if start_ns is None:
                break
            plan = [(likenesses[each.id], each.size, spots[each.id]) for each in tree]
            if not (news := (await peer.ask([roles.sink], _claim, plan, list(running))).get(roles.sink)):
                break
            running |= news
        single = _spots(tree, peer, survey, {})
        return _decisions(spots, lambda id: peer.node if (node := single[id].node) is None else node)

    async def _rows(self, peer: Peer, producers: Mapping[str, Crowd], roles: Roles) -> Rows:
        """It waits for routes for up to half of its time, but for none to producers that come and go."""
        ends = _ends(peer.node, producers)
        awaited = _ends(peer.node, {s: crowd for s, crowd in producers.items() if s not in roles.leaving})
        until_s = peer.left_s / 2
        while peer.left_s > until_s and any(distance_if_known(peer, node) is None for node in awaited):
            await peer.sleep(1)
        everyone = self.survey == "all" and not peer.on_demand and peer.nodes <= MAX_SURVEYED
        answers = await peer.ask(ends, _distances, None if everyone else ends)
        others = range(peer.nodes) if everyone else ends
        return {
            node: {other: each for other, each in zip(others, row, strict=True) if each >= 0}
            for node, row in answers.items()
        }


def _distances(peer: Peer, nodes: Sequence[int] | None) -> list[float]:
    known = (distance_if_known(peer, node) for node in nodes or range(peer.nodes))
    return [-1 if each is None else each for each in known]


def _claim(peer: Peer, plan: Sequence[tuple[Likeness, int, Spot]], known: Sequence[int]) -> Running:
    """On the directory: the sub-queries of a plan that run already. If none is news, it notes the plan."""
    noted: dict[Likeness, list[Spot]] = peer.notes
    news = {id: noted[each[0]] for id, each in enumerate(plan) if each[0] in noted and id not in known}
    for id, (likeness, size, _) in enumerate(plan) if not news else ():
        noted.setdefault(likeness, [spot for _, _, spot in plan[id + 1 - size : id + 1]])
    return news


def _sample(crowd: Crowd) -> Crowd:
    return crowd[:: -(-len(crowd) // MAX_ASKED)]


def _ends(sink: int, producers: Mapping[str, Crowd]) -> list[int]:
    return list(dict.fromkeys([sink, *(node for crowd in producers.values() for node in _sample(crowd))]))


def _survey(
    sink: int, producers: Mapping[str, Crowd], rows: Rows, far: float, more: Sequence[int] = ()
) -> Survey:
    """Where neither of two nodes has told their distance, it is that by way of a third, or else `far`."""
    ends = _ends(sink, producers)
    nodes = list(dict.fromkeys([*ends, *more, *(node for row in rows.values() for node in row)]))
    index = {node: at for at, node in enumerate(nodes)}
    distances = far * (1 - np.eye(len(nodes)))
    for node, row in rows.items():
        distances[index[node], [index[other] for other in row]] = list(row.values())
    distances = np.minimum(distances, distances.T)
    for end in range(len(ends)):
        distances = np.minimum(distances, distances[end, :, None] + distances[end])
    crowds = (crowd for crowd in producers.values() if len(crowd) > 1)
    means = {crowd: distances[[index[node] for node in _sample(crowd)]].mean(axis=0) for crowd in crowds}
    return Survey(nodes, distances, producers, means, frozenset())


def _spots(operators: Sequence[Operator], view: View, survey: Survey, running: Running) -> dict[int, Spot]:
    made = {id: rate.bytes_hz for id, rate in view.rates(operators).items()}
    read = {
        each.id: _read(each, view) if not each.stateless else made[each.id]
        for each in operators
        if each.stream
    }
    plan = MultiPlan(operators, made, read, survey, running)
    tops = (each for each in operators if each.parent not in made)
    return {id: spot for top in tops for id, spot in plan.to(top, view.node)[1].items()}


def _read(leaf: Operator, view: View) -> float:
    """The bytes a second that producers send a block or an aggregate. Only the latter's are filtered."""
    atom = leaf.action
    assert isinstance(atom, Atom)
    sent = replace(atom, count=1, aggregate=None, condition=atom.condition if atom.aggregate else None)
    return view.rates([Operator(-1, sent)])[-1].bytes_hz


def _decisions(spots: Mapping[int, Spot], otherwise: Callable[[int], int]) -> dict[int, Decision]:
    return {
        id: host(node)
        if node is not None
        else on_producers(otherwise(id))
        if side is None
        else copied(side, otherwise(id))
        for id, (node, side) in spots.items()
    }
