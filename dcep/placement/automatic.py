"""Automatic reconfiguration: a placement and a way of routing for each mobility class.

The middleware estimates the class while the query runs, and asks that class's policy.
"""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import Field, field_validator

from dcep.cep.operators import Operator
from dcep.core.parts import AnyKind
from dcep.core.settings import Number, Period, Seconds, SecondsOrInf, Settings
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.errors import InputError
from dcep.placement.base import Decision, Policy, Thrift, View
from dcep.placement.guard import check_policy_settings

CLASSES = ("lm_hd", "lm_ld", "hm_ld", "hm_hd")


class Setup(Settings):
    placement: AnyKind[Policy]  # a policy with its keys, as {kind:heuristic}
    carry: bool  # false routes by OLSR, as does any class on a network that cannot carry

    @field_validator("placement")
    @classmethod
    def _fixed(cls, policy: Policy) -> Policy:
        if isinstance(policy, Automatic):
            raise ValueError("expected a policy other than automatic")
        return policy


class Automatic(Policy, kind="automatic"):
    classes: dict[str, Setup]  # the placement and routing of each mobility class
    window_s: Annotated[Period, Field(ge=2)] = 120  # over which a node's observations count
    # the longest that it waits for a route to a source, before it takes the network for partitioned
    patience_s: SecondsOrInf = 1800
    routes_first: bool = True  # whether a class that carries still routes a message that has a route
    idle_greetings: bool = False  # whether DTN routing greets a neighbour even with nothing to offer
    report_s: Period | None = None  # between a source's reports to the sink; null has the sink judge alone
    # of the window in which the sink has routes to all sources, if the network is to count as connected
    connected_share: Annotated[Number, Field(gt=0, le=1)] = 0.6
    brief_contact_s: Period = 60  # movement is fast if contacts are shorter, on average
    # different neighbours in a window that make a network dense, though it is not connected; null none
    crowd: Annotated[Number, Field(gt=0)] | None = None
    # hysteresis: each threshold must be passed by this fraction
    margin: Annotated[Number, Field(ge=0, lt=1)] = 0.25
    hold_s: Seconds = 20  # for which a new class must hold
    replay_s: SecondsOrInf = math.inf  # the most that sources replay, to rebuild the state of a new placement
    drain_s: Seconds = 600  # after a switch, until the old operators are removed

    replicates = True

    @field_validator("classes")
    @classmethod
    def _each_class(cls, classes: dict[str, Setup]) -> dict[str, Setup]:
        if classes.keys() != set(CLASSES):
            raise ValueError(f"expected the classes {', '.join(CLASSES)}")
        return classes

    @property
    def thrift(self) -> Thrift:
        return Thrift(routes_first=self.routes_first)

    def check(self, labels: Collection[str], streams: Collection[str]) -> None:
        for name, setup in self.classes.items():
            check_policy_settings(setup.placement, labels, streams)
            if setup.placement.input_files():  # their content would be missing from a run's id
                raise InputError(f"placement.classes.{name}: expected a policy that reads no files")

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        raise TypeError("the policy of the estimated class places the operators")


def policies_in(policy: Policy) -> list[Policy]:
    """All that may come to place operators."""
    if isinstance(policy, Automatic):
        return [policy.classes[name].placement for name in CLASSES]
    return [policy]


SAMPLE_NS = 2 * SECOND
# AODV drops a neighbour after 2 s of silence, which its own floods can cause. One that was in any of so many
# samples still counts, and so is held for 6 s, as OLSR holds it.
ON_DEMAND_SAMPLES = 3
REPORT_WINDOWS = 3  # a report counts for this long, as it may have been carried


class Observation(NamedTuple):
    """Of one node, over a window that ends at `time_ns`.

    Contact time over partings is the mean length of a contact. Counting only those that have ended would
    favour brief ones. Neighbours that were there from the start are left out: they may never move.
    """

    time_ns: int
    acquaintances: int  # different neighbours
    partings: int
    contact_ns: int


class Neighbourhood:
    def __init__(self, window_ns: int, on_demand: bool = False) -> None:
        self._window_ns = window_ns
        self._recent: deque[Iterable[int]] = deque(maxlen=ON_DEMAND_SAMPLES if on_demand else 1)
        self._since_ns: dict[int, int | None] = {}  # by neighbour; None for one that was there from the start
        self._ended: deque[tuple[int, int | None, int]] = deque()  # neighbour, since and until
        self._sampled = False

    def sample(self, now_ns: int, neighbours: Iterable[int]) -> None:
        self._recent.append(neighbours)
        before, present = self._since_ns, dict.fromkeys(chain(*self._recent))
        self._since_ns = {node: before.pop(node, now_ns if self._sampled else None) for node in present}
        self._sampled = True
        self._ended.extend((node, since_ns, now_ns) for node, since_ns in before.items())
        while self._ended and self._ended[0][2] <= now_ns - self._window_ns:
            self._ended.popleft()

    def observation(self, now_ns: int) -> Observation:
        contacts = [*self._ended, *((node, since_ns, now_ns) for node, since_ns in self._since_ns.items())]
        start_ns = now_ns - self._window_ns
        return Observation(
            now_ns,
            len({node for node, _, _ in contacts}),
            sum(since_ns is not None for _, since_ns, _ in self._ended),
            sum(
                until_ns - max(since_ns, start_ns)
                for _, since_ns, until_ns in contacts
                if since_ns is not None
            ),
        )


class Patience:
    """Whether routes to the sources can be expected. Waiting for one is free, and carrying is costly.

    It waits for at most twice as long as routes had been coming. It counts from `from_ns`, when the readings
    begin, and never waits past `until_ns`.
    """

    def __init__(self, patience_s: float, sources: Iterable[int], from_ns: int, until_ns: int) -> None:
        self._patience_ns = nanoseconds(patience_s)
        self._from_ns, self._until_ns = from_ns, until_ns
        self._seen_ns = dict.fromkeys(sources, -1)

    def sample(self, now_ns: int, has_route: Callable[[int], bool]) -> None:
        self._seen_ns |= dict.fromkeys(filter(has_route, self._seen_ns), now_ns)

    def expects_routes(self, now_ns: int) -> bool:
        seen_ns = min(self._seen_ns.values())
        waited_ns = max(0, now_ns - max(seen_ns, self._from_ns))
        return waited_ns < min(self._patience_ns, 2 * seen_ns) and now_ns < self._until_ns

    def first_deadline_ns(self, now_ns: int) -> int:
        """Of a query that is issued now. Half of its lead is left for subscriptions to be carried."""
        return now_ns + min(self._patience_ns, (self._from_ns - now_ns) // 2)


class _Traits(NamedTuple):
    connected: bool
    fast: bool
    crowded: bool

    @property
    def name(self) -> str:
        if self.fast:
            return "hm_hd" if self.connected or self.crowded else "hm_ld"
        return "lm_hd" if self.connected else "lm_ld"


class Estimator:
    """The sink's estimate of the mobility class, from neighbour lists and routes.

    A trait changes only past a margin, and a class only after it has held for a while.
    """

    def __init__(self, model: Automatic, on_demand: bool = False) -> None:
        self._model = model
        self._window_ns = nanoseconds(model.window_s)
        self._own = Neighbourhood(self._window_ns, on_demand)
        self._reports: dict[int, Observation] = {}
        self._samples: deque[tuple[int, bool]] = deque()
        self._connected_samples = 0
        self._traits: _Traits | None = None
        self._class = self._candidate = ""
        self._candidate_ns = NEVER

    def sample(self, now_ns: int, neighbours: Iterable[int], reaches_all_sources: bool | None) -> None:
        """None is while the sink first searches for them."""
        self._own.sample(now_ns, neighbours)
        if reaches_all_sources is None:
            return
        self._samples.append((now_ns, reaches_all_sources))
        self._connected_samples += reaches_all_sources
        while self._samples[0][0] <= now_ns - self._window_ns:
            self._connected_samples -= self._samples.popleft()[1]

    def hear(self, node: int, observation: Observation) -> None:
        self._reports[node] = max(observation, self._reports.get(node, observation))

    def first_class(self, now_ns: int, expects_routes: bool = False) -> str:
        self._class = self._candidate = self._estimate(now_ns, expects_routes)
        return self._class

    def new_class(self, now_ns: int, expects_routes: bool = False) -> str | None:
        """To expect routes keeps a network connected, but does not make it so."""
        name = self._estimate(now_ns, expects_routes and bool(self._traits and self._traits.connected))
        if name != self._candidate:
            self._candidate, self._candidate_ns = name, now_ns
        if name == self._class or now_ns - self._candidate_ns < nanoseconds(self._model.hold_s):
            return None
        self._class = name
        return name

    def _estimate(self, now_ns: int, expects_routes: bool) -> str:
        model, oldest_ns = self._model, now_ns - REPORT_WINDOWS * self._window_ns
        seen = [
            self._own.observation(now_ns),
            *(each for each in self._reports.values() if each.time_ns > oldest_ns),
        ]
        _, acquaintances, partings, contact_ns = map(sum, zip(*seen, strict=True))
        # These factors move each threshold away from the side that its trait is on.
        connected, fast, crowded = (
            [1 - model.margin if trait else 1 + model.margin for trait in self._traits]
            if self._traits
            else [1] * 3
        )
        self._traits = _Traits(
            expects_routes
            or self._connected_samples >= min(1, model.connected_share * connected) * len(self._samples),
            contact_ns * fast < partings * nanoseconds(model.brief_contact_s),
            model.crowd is not None and acquaintances >= model.crowd * crowded * len(seen),
        )
        return self._traits.name
