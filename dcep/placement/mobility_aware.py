"""Our own policy. docs/mobility_aware.md describes it, and what each of its ideas buys."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from dcep.cep.operators import Operator, streams
from dcep.core.readings import PRODUCER
from dcep.placement.base import (
    Decision,
    NoRoute,
    Policy,
    Thrift,
    View,
    at_source,
    copied,
    host,
    on_producers,
    relay,
)
from dcep.placement.copies import worth_copying
from dcep.placement.rates import Rate

LASTING_S = 60  # a link that has held so long, or for most of the run, is expected to go on
SECOND_JOURNEY = 4  # the price of being carried to a host, from which results must be carried again
SCOUTED_BYTES_HZ = 20  # of each input, from which finding out whether their sources are neighbours pays
MERGING = 0.9  # streams that leave a node together share acknowledgements, and may cancel out
LEAST_GAIN = 0.67  # the share of the present usage that a new plan must stay below
LEAST_LIFE_S = 120  # that a query is expected to have left

Distance = Callable[[int, int], float]


class Change(NamedTuple):
    decisions: dict[int, Decision]
    costs: tuple[float, float]  # the present usage, and the new
    repays: bool


class MobilityAware(Policy, kind="mobility_aware"):
    """Operators run only on sources and the sink, which a query needs anyway, and send little."""

    anchors: bool = True  # whether operators join their inputs where that saves; false keeps them on the sink
    # where messages are carried, whether a reading may go by a host or wait for a request; null, with ferries
    second_journeys: bool | None = None
    asks: bool = True  # whether watermarks are sent only on request
    eager: bool = True  # whether an event is matched as soon as nothing can change the outcome
    skips: bool = True  # whether an input of `|` that only repeats another leaves those events out
    bundles: bool = True  # whether events wait for each other while a path is broken or slow
    routes_first: bool = True  # whether a message is carried only if no route takes it
    replans: bool = True  # whether the query is placed anew when measured rates show that this repays

    @property
    def thrift(self) -> Thrift:
        ideas = self.asks, self.eager, self.skips, self.bundles, self.routes_first, self.replans
        return Thrift(True, *ideas, self.second_journeys)

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        rates, sources = view.rates(operators), _sources(operators, view)
        distance = _distance(operators, view)
        hosts = cheapest_hosts(operators, rates, sources, self._anchors(operators, view), distance)

        def is_far(id: int) -> bool:
            """Of a leaf that has much to send."""
            remote = id in sources and distance(sources[id], view.sink) > 1
            return remote and rates[id].bytes_hz >= SCOUTED_BYTES_HZ

        decisions, detours = _decisions(operators, hosts), self._detours(view)
        for each in operators if detours and view.carries and view.node == view.sink else ():
            if hosts[each.id] == view.sink and len(each.children) > 1 and all(map(is_far, each.children)):
                # Only a source can tell whether the others are its neighbours.
                decisions |= dict.fromkeys(each.subtree, relay(sources[each.children[0]]))
        return decisions | _on_producers(operators, rates, view, detours) if self.anchors else decisions

    def change(
        self,
        tree: Sequence[Operator],
        view: View,
        rates: Mapping[int, Rate],
        present: Mapping[int, int],
        age_s: float,
        subscription_bytes: int,
    ) -> Change:
        """A query is expected to last as long again. A change costs subscriptions, and a replay."""
        distance = _distance(tree, view)
        hosts = cheapest_hosts(tree, rates, _sources(tree, view), self._anchors(tree, view), distance)
        old, new = (usage(tree, rates, each, view.sink, distance) for each in (present, hosts))
        messages = sum(distance(view.sink, node) for each in (present, hosts) for node in each.values())
        price = new * age_s + subscription_bytes * messages
        repays = new < LEAST_GAIN * old and (old - new) * max(age_s, LEAST_LIFE_S) > price
        return Change(_decisions(tree, hosts), (old, new), repays)

    def _detours(self, view: View) -> bool:
        """Whether events may go to another node than the sink."""
        return self.anchors and self.thrift.goes_twice(view.carries, view.ferries)

    def _anchors(self, operators: Sequence[Operator], view: View) -> list[int]:
        sources = _sources(operators, view).values() if self._detours(view) else ()
        return list(dict.fromkeys([view.sink, *sources]))


def _sources(operators: Sequence[Operator], view: View) -> dict[int, int]:
    """By leaf."""
    return {each.id: view.source(each.stream) for each in operators if each.stream}


def _decisions(operators: Sequence[Operator], hosts: Mapping[int, int]) -> dict[int, Decision]:
    return {
        each.id: at_source(each, hosts[each.id]) if each.stream else host(hosts[each.id])
        for each in operators
    }


def _on_producers(
    operators: Sequence[Operator], rates: Mapping[int, Rate], view: View, copies: bool
) -> dict[int, Decision]:
    """Of streams with many: what is grouped by producer, and copies that pay."""
    many = {stream: view.producers(stream) for stream in streams(operators) if view.producers(stream) > 1}
    counts = {stream: many.get(stream, 1) for stream in streams(operators)}
    if view.carries:
        counts |= {stream: SECOND_JOURNEY * count for stream, count in many.items()}
    sides, spread = (
        worth_copying(operators, rates, counts) if copies else {},
        {each.id for each in operators if each.stream in many},
    )
    found = {}
    for each in operators:
        if each.id in sides and each.children[sides[each.id]] in spread and PRODUCER not in each.group:
            found[each.id] = copied(sides[each.id], view.sink)
        elif each.children and PRODUCER in each.group and spread.issuperset(each.children):
            found[each.id] = on_producers(view.sink)
        spread.update(found.keys() & {each.id})
    return found


def _distance(operators: Sequence[Operator], view: View) -> Distance:
    if view.carries:
        return _by_contact(view)
    return _by_routes(view, {view.sink, *_sources(operators, view).values()})


def _sent_bytes_hz(operator: Operator, rates: Mapping[int, Rate]) -> float:
    return rates[operator.id].bytes_hz * (1 if operator.stream else MERGING)


def usage(
    tree: Sequence[Operator],
    rates: Mapping[int, Rate],
    hosts: Mapping[int, int],
    sink: int,
    distance: Distance,
) -> float:
    """Bytes a second times hops."""
    ends = {each.id: sink if each.parent is None else hosts[each.parent] for each in tree}
    return sum(_sent_bytes_hz(each, rates) * distance(hosts[each.id], ends[each.id]) for each in tree)


def cheapest_hosts(
    operators: Sequence[Operator],
    rates: Mapping[int, Rate],
    sources: Mapping[int, int],
    anchors: Sequence[int],
    distance: Distance,
) -> dict[int, int]:
    """By dynamic programming. Leaves stay on their sources, and results go to the first anchor."""
    costs: dict[int, dict[int, float]] = {}  # by operator and host, of all below it
    by_id = {each.id: each for each in operators}

    def arriving(id: int, node: int) -> tuple[float, bool, int]:
        """Of equals, the one that need not travel."""
        bytes_hz = _sent_bytes_hz(by_id[id], rates)
        return min((cost + bytes_hz * distance(at, node), at != node, at) for at, cost in costs[id].items())

    for each in operators:
        own = [sources[each.id]] if each.stream else anchors
        costs[each.id] = {node: sum(arriving(id, node)[0] for id in each.children) for node in own}
    hosts: dict[int, int] = {}
    for each in reversed(operators):
        hosts[each.id] = arriving(each.id, anchors[0] if each.parent not in hosts else hosts[each.parent])[2]
    return hosts


def _by_routes(view: View, nodes: set[int]) -> Distance:
    """Two routes from here bound the hops between their ends. One that is missing counts as the longest."""
    routes: dict[int, list[int]] = {}
    for node in sorted(nodes):
        with suppress(NoRoute):
            routes[node] = view.route(node)
    far = max(map(len, routes.values()), default=0) + 1

    def distance(start: int, end: int) -> float:
        if start == end or start not in routes or end not in routes:
            return far * (start != end)
        one, other = routes[start], routes[end]
        shared = len(list(takewhile(lambda hops: hops[0] == hops[1], zip(one, other, strict=False))))
        most, least = len(one) + len(other) - 2 * shared, abs(len(one) - len(other))
        return (3 * most + least) / 4

    return distance


def _by_contact(view: View) -> Distance:
    """Where messages are carried, only a lasting link counts. Anything else costs a copy on every node."""
    lasting_s = min(LASTING_S, view.now_s / 2)
    near = {view.node, *(node for node in view.neighbours() if (view.link_age_s(node) or 0) >= lasting_s)}

    def distance(start: int, end: int) -> float:
        if start == end or (start in near and end in near):
            return (start != end) * (1 if view.node in (start, end) else 2)
        return view.nodes * (1 if end == view.sink else SECOND_JOURNEY)

    return distance
