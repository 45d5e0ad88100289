"""What a policy may know, and what it answers."""

import zlib
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from dcep.cep.operators import Operator
from dcep.core.movement import Point
from dcep.core.parts import Component
from dcep.core.randomness import Stream
from dcep.core.readings import PRODUCER, Value
from dcep.placement.rates import Rate

MAX_REPLICAS = 1000


class Unplaceable(Exception):
    """The policy has no host for an operator, and says why. The node then places none of its operators."""


class NoRoute(Exception):
    """The node knows no route yet. It asks its policy again when one may have appeared.

    When its patience ends, it takes the decisions `otherwise`. Without any, the operators stay on it.
    """

    def __init__(self, *arguments: object, otherwise: "dict[int, Decision] | None" = None) -> None:
        super().__init__(*arguments)
        self.otherwise = otherwise


class Heard(NamedTuple):
    """What a neighbour's policy put into a beacon."""

    value: Any
    time_s: float  # when this node decoded it


class View(Protocol):
    """What a node knows: the deployment's addresses, its own state, and what has reached it."""

    @property
    def node(self) -> int: ...

    @property
    def nodes(self) -> int:
        """How many the deployment has. They are numbered from 0."""

    @property
    def sink(self) -> int:
        """Of this query, as its subscriptions say."""

    @property
    def carries(self) -> bool:
        """Whether the network carries messages for which there is no route."""

    @property
    def random(self) -> Stream:
        """This node's draws for this query."""

    @property
    def ferries(self) -> Sequence[int]: ...

    @property
    def remote_areas(self) -> Sequence[Sequence[str]]:
        """The streams of each partition that the deployment has, other than the sink's."""

    @property
    def now_s(self) -> float: ...

    @property
    def position(self) -> Point | None:
        """By its latest fix, in metres. None where it has none, as on a contact trace."""

    @property
    def velocity(self) -> Point | None:
        """In m/s, by its latest two fixes. None until it has two."""

    @property
    def speed(self) -> float | None: ...

    @property
    def battery(self) -> float:
        """The share that is left; 1 if it cannot run flat."""

    @property
    def battery_j(self) -> float | None:
        """What is left; None if it cannot run flat."""

    @property
    def load(self) -> int:
        """How many operators of other queries run here. In `beacon` and `tick`, of all queries."""

    @property
    def notes(self) -> dict[Any, Any]:
        """The policy's own on this node, for all queries."""

    def source(self, stream: str) -> int:
        """Of a stream with many producers, it is their directory: the scenario's sink."""

    def sources(self, stream: str) -> Sequence[int]:
        """Where its readings come from: its producers, present or not. Past 16 of them, only `source`."""

    def rates(self, operators: Sequence[Operator]) -> dict[int, Rate]:
        """By id, what the results of these whole subtrees come to at the declared rates."""

    def producers(self, stream: str) -> int:
        """How many it has."""

    def members(self, node_class: str) -> Sequence[int]:
        """Ascending. Raises InputError if there are none."""

    def site(self, node: int) -> Point | None:
        """Where a node of a class stands, if it has a position and never moves."""

    def places(self, attribute: str) -> Mapping[Value, Point]:
        """The deployment's map of where an attribute's values lie, as road segments do. It may be empty."""

    def named(self, label: str) -> int: ...

    def neighbours(self) -> list[int]: ...

    def link_age_s(self, neighbour: int) -> float | None:
        """For how long it has heard it without a break. None if it is no neighbour, or that is unknown."""

    def link_loss(self, neighbour: int) -> float | None:
        """The share of its recent beacons that this node missed. None as above, and until one was due."""

    def beacons(self) -> dict[int, Heard]:
        """By neighbour, the latest value of the policy's `beacon` that has come from there."""

    @property
    def on_demand(self) -> bool:
        """Whether routes are searched for. What follows then costs messages, and time passes in it."""

    def next_hop(self, destination: int) -> int:
        """On the way there; to the node itself, that node. Raises NoRoute."""

    def route(self, destination: int) -> list[int]:
        """The believed path from the next hop to `destination`; [] to the node itself. Raises NoRoute."""

    def hops(self, destination: int) -> int:
        """The length of that route."""

    def hops_by_link(self, destination: int) -> tuple[int, int, int]:
        """Its `hops` by radio, by a backhaul's wires, and by cellular links."""

    def reachable(self) -> list[int]:
        """The nodes that it has a route to, with itself, ascending."""


@dataclass(frozen=True)
class Groups:
    """Which host each group of an operator has."""

    attribute: str
    hosts: Mapping[Value, int] = field(hash=False)
    others: tuple[int, ...]  # among which any other value is dealt, by its hash

    def host_of(self, value: Value) -> int:
        if value in self.hosts:
            return self.hosts[value]
        text = value if isinstance(value, str) else repr(value + 0.0)  # so that equal numbers hash alike
        return self.others[zlib.crc32(text.encode(errors="replace")) % len(self.others)]


class Decision(NamedTuple):
    node: int
    final: bool
    replicas: tuple[int, ...] = ()  # further hosts
    groups: Groups | None = None  # if each host has only some of the groups
    on_producers: bool = False  # if it can run there, and else on `node`
    side: int | None = None  # if it is copied to those of only this input

    @property
    def nodes(self) -> tuple[int, ...]:
        return self.node, *self.replicas


def host(node: int) -> Decision:
    """The operator runs on `node`."""
    return Decision(node, final=True)


def replicate(nodes: Sequence[int]) -> Decision:
    """The operator runs on each of `nodes`. Its policy must say that it `replicates`."""
    first, *others = dict.fromkeys(nodes)
    if len(others) >= MAX_REPLICAS:
        raise Unplaceable(f"an operator may have at most {MAX_REPLICAS:,} replicas")
    return Decision(first, True, tuple(others))


def by_group(attribute: str, nodes: Sequence[int], hosts: Mapping[Value, int] | None = None) -> Decision:
    """Each group runs on its own: where `hosts` has its value of the attribute, or else on one of `nodes`.

    The operator must be grouped by that attribute, and its policy must say that it `spreads`.
    """
    if not nodes:
        raise ValueError("by_group needs at least one node")
    groups = Groups(attribute, dict(hosts or {}), tuple(nodes))
    return replicate([*nodes, *groups.hosts.values()])._replace(groups=groups)


def on_producers(otherwise: int) -> Decision:
    """An operator that is grouped by producer runs on each, if all below it do. Any other, on `otherwise`."""
    return Decision(otherwise, True, on_producers=True)


def copied(side: int, otherwise: int) -> Decision:
    """A copy runs on each producer of that input, and gets all of the others, if the result stays exact.

    That input must be a leaf, or run on producers itself, and each other one on one host. Else, `otherwise`.
    """
    return Decision(otherwise, True, on_producers=True, side=side)


def at_source(leaf: Operator, node: int) -> Decision:
    """On `node`, which stands for its source, unless each producer can run its own group."""
    return on_producers(node) if PRODUCER in leaf.group else host(node)


def relay(node: int) -> Decision:
    """`node` decides next. An operator that is relayed takes its whole subtree along."""
    return Decision(node, final=False)


class Thrift(NamedTuple):
    """Ways in which all nodes save messages under a policy. docs/mobility_aware.md describes them."""

    pulls: bool = False  # whether `communication` is push_pull unless it is given
    asks: bool = False
    eager: bool = False
    skips: bool = False
    bundles: bool = False
    routes_first: bool = False
    replans: bool = False
    second_journeys: bool | None = None

    def goes_twice(self, carries: bool, ferries: Sequence[int]) -> bool:
        """Whether a result may need two journeys. Ferries come again, but other nodes may meet only once."""
        return not carries or (bool(ferries) if self.second_journeys is None else self.second_journeys)


class Policy(Component, group="placement"):
    """Two more methods are called on every node, but only on request, as a policy may use their names.

    `class Mine(Policy, beacons=True)` has `beacon(view)`, whose value rides on the node's next beacon.
    `class Mine(Policy, ticks=True)` has `tick(peer)`, a step that runs every `tick_s`.
    """

    replicates: ClassVar[bool] = False
    spreads: ClassVar[bool] = False  # whether it answers `by_group`, which no plan or migration can express
    oracle: ClassVar[bool] = False  # whether it peeks at the truth
    __hooks__: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls, beacons: bool = False, ticks: bool = False, **others: Any) -> None:
        super().__init_subclass__(**others)
        for hook in (hook for hook, asked in (("beacon", beacons), ("tick", ticks)) if asked):
            if not callable(getattr(cls, hook, None)):
                raise TypeError(f"{cls.__name__} says {hook}s=True, and so needs a method `{hook}`")
            cls.__hooks__ |= {hook}

    @abstractmethod
    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        """A decision per operator id. `operators` are whole subtrees, children first.

        The sink is asked first, with the whole tree; then each node that operators are relayed to.
        """

    def check(self, labels: Collection[str], streams: Collection[str]) -> None:
        """Raises InputError if its settings name a node or a stream that is not among these."""

    @property
    def thrift(self) -> Thrift:
        return Thrift()

    @property
    def sources_push(self) -> bool:
        """Whether sources are deployed already sending to the sink, so that nobody need ask them."""
        return False
