"""A run's usage beside its bounds, all in one model: the true topology, in steps, and no loss."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dcep.apps.runtime.deployment import Flow, FlowKey, Flows, event_size
from dcep.apps.runtime.messages import operator_size
from dcep.cep.events import Event
from dcep.cep.operators import Operator, Tree, by_filter, streams
from dcep.core.readings import Reading
from dcep.core.units import SECOND
from dcep.placement.base import MAX_REPLICAS
from dcep.placement.communication import PushPull
from dcep.scenario.roles import Roles
from dcep.sim.queries import ScheduledQuery
from dcep.sim.shared import Shared
from dcep.sim.truth import TrueTopology
from dcep.sim.world import World

if TYPE_CHECKING:
    from dcep.placement.solvers.bounds import Demand, Distances, Integers

MAX_STEPS = 60
MAX_WORK = 200_000_000  # steps x nodes x nodes x (operators + 5); beyond it, fewer steps and then none

Tracks = list[dict[int, "Integers"]]  # by operator and replica: its node in each step


class TrueFlows:
    """What each source and operator of a query would send if nothing were lost or late. An oracle."""

    def __init__(
        self, tree: Tree, readings: Sequence[Reading], event_bytes: int, payloads: Mapping[str, int]
    ) -> None:
        keys: list[FlowKey] = [*range(len(tree)), *streams(tree)]
        self._times_ns = defaultdict(partial(array, "q"), {key: array("q") for key in keys})
        self._sizes = defaultdict(partial(array, "h"), {key: array("h") for key in keys})
        self._event_bytes, self._payloads = event_bytes, payloads
        for reading in readings:
            self._times_ns[reading.stream].append(reading.time_ns)
            self._sizes[reading.stream].append(event_bytes + payloads.get(reading.stream, 0))
        pooled = [reading for reading in readings if reading.producer is not None]
        for leaves in by_filter(operator for operator in tree if operator.stream):
            own = (reading for reading in pooled if reading.stream == leaves[0].stream)
            for reading in filterfalse(leaves[0].ignores, own):
                for key in ((leaf.id, reading.producer or 0) for leaf in leaves):
                    self._times_ns[key].append(reading.time_ns)
                    self._sizes[key].append(event_bytes + payloads.get(reading.stream, 0))

    def senders(self, leaf: Operator, roles: Roles) -> dict[int, FlowKey]:
        """The nodes that send it readings, each with the key of those."""
        assert leaf.stream
        if leaf.stream in roles.sources:
            return {roles.sources[leaf.stream]: leaf.stream}
        return {
            node: (leaf.id, node) for node in roles.producers[leaf.stream] if (leaf.id, node) in self._sizes
        }

    def reached(
        self, tree: Tree, roles: Roles, cut_off: NDArray[np.bool_], start_ns: int, step_ns: int
    ) -> NDArray[np.bool_]:
        """By step, whether no source is cut off. One of many producers counts only while it sends."""
        found = np.ones(len(cut_off), np.bool_)
        for node, key in (each for leaf in tree if leaf.stream for each in self.senders(leaf, roles).items()):
            counts = isinstance(key, str) or self.bytes_by_step(start_ns, step_ns, found, key) > 0
            found &= ~(cut_off[:, node] & counts)
        return found

    def note(self, operator: Operator, events: list[Event]) -> None:
        self._times_ns[operator.id].extend([event.end_ns for event in events])
        self._sizes[operator.id].extend([event_size(e, self._event_bytes, self._payloads) for e in events])

    def flows(self, length_s: float) -> Flows:
        return {key: Flow(len(sizes) / length_s, sum(sizes) / length_s) for key, sizes in self._sizes.items()}

    def bytes_by_step(
        self, start_ns: int, step_ns: int, counted: NDArray[np.bool_], key: FlowKey
    ) -> NDArray[np.int64]:
        indices = (np.frombuffer(self._times_ns[key], np.int64) - start_ns) // step_ns
        return (
            np.bincount(indices, np.frombuffer(self._sizes[key], np.int16), len(counted)).astype(np.int64)
            * counted
        )


def record_usage(
    world: World, queries: Sequence[ScheduledQuery], flows: Sequence[TrueFlows], shared: Shared
) -> None:
    config, roles, recorder = world.config, world.roles, world.recorder
    start_ns, span_ns = config.phases.readings_ns, config.readings_end_ns - config.phases.readings_ns + 1
    different = {(id(each), query.sink): query for query, each in zip(queries, flows, strict=True)}
    work = len(roles.labels) ** 2 * (5 + sum(len(each.query.tree) for each in different.values()))
    steps = min(MAX_STEPS, MAX_WORK // work, -(-span_ns // SECOND))
    if not steps:
        return
    step_ns = -(-span_ns // steps)
    times_ns = start_ns + step_ns // 2 + step_ns * np.arange(steps)
    hops, cut_off = shared.once("distances", lambda: _distances(world.truth, times_ns))
    tenures = defaultdict(list)
    for time_ns, query_id, *place in recorder.rows("hosts"):
        tenures[query_id].append((time_ns, *place))
    spread = {query_id for _, query_id, *_ in recorder.rows("spreads")}
    pushes = not isinstance(config.communication, PushPull)  # the model sends every event
    fixed_bytes = config.middleware.subscription_bytes + config.migration.state_bytes

    def bounded(query: ScheduledQuery, own: TrueFlows) -> tuple["Demand", int, Sequence[int | None]]:
        from dcep.placement.solvers.bounds import least_usages  # imported late: Numba is slow to load

        connected = own.reached(query.query.tree, roles, cut_off[:, query.sink], start_ns, step_ns)
        sent = partial(own.bytes_by_step, start_ns, step_ns, connected)
        demand = _demand(fixed_bytes, roles, query, own, sent, hops)
        return demand, int(connected.sum()), least_usages(demand, hops) if connected.any() else ()

    for query, own in zip(queries, flows, strict=True):
        key = "bounds", own, query.sink, fixed_bytes
        demand, connected_steps, bounds = shared.once(key, partial(bounded, query, own))
        tracks = _tracks(tenures[query.id], len(demand.parents), times_ns)
        joined = [config.splitting.stays_with_parent(operator) for operator in query.query.tree]
        whole = query.id not in spread  # the model has one host for all of an operator's groups
        usage = _usage(demand, hops, tracks, joined) if bounds and all(tracks) and whole and pushes else None
        recorder.row("usage", query.id, step_ns, steps, connected_steps, usage, *(bounds or [None] * 3))


def _distances(truth: TrueTopology, times_ns: "Integers") -> tuple["Distances", np.ndarray]:
    """Nodes that are cut off from each other count one hop more than any others at the time."""
    hops = truth.hops(times_ns.tolist())
    cut_off = hops < 0
    return np.where(cut_off, hops.max(axis=(1, 2), keepdims=True) + 1, hops).astype(np.int16), cut_off


def _demand(
    fixed_bytes: int,
    roles: Roles,
    query: ScheduledQuery,
    flows: TrueFlows,
    sent: Callable[[FlowKey], "Integers"],
    hops: "Distances",
) -> "Demand":
    """Leaves on the sink share their stream's journey in equal parts."""
    from dcep.placement.solvers.bounds import Demand

    tree = query.query.tree
    leaves, earlier = Counter(operator.stream for operator in tree), Counter[str]()
    own = np.zeros((len(tree), *hops.shape[:2]), np.int64)
    for operator in tree:
        for node, key in flows.senders(operator, roles).items() if operator.stream else ():
            own[operator.id] += sent(key)[:, None] * hops[:, node]
        if operator.stream in roles.sources:
            at_sink = own[operator.id, :, query.sink]
            # Rounded so that the parts add up exactly.
            at_sink[:] = (at_sink + earlier[operator.stream]) // leaves[operator.stream]
            earlier[operator.stream] += 1
    own[-1] += sent(tree[-1].id)[:, None] * hops[:, query.sink]
    return Demand(
        np.array([-1 if operator.parent is None else operator.parent for operator in tree]),
        np.array([sent(operator.id) for operator in tree]),
        own,
        np.array([fixed_bytes + operator_size(operator) for operator in tree]),
        np.array([not operator.stream for operator in tree]),
    )


def _tracks(tenures: Iterable[tuple[int, ...]], operators: int, times_ns: "Integers") -> Tracks:
    """An operator counts as on its newest host, and before it has any, as on its first. -1 is nowhere."""
    tracks: Tracks = [{} for _ in range(operators)]
    generations = [0] * operators
    for time_ns, operator, number, node in tenures:
        (generation, replica), own = divmod(number, MAX_REPLICAS), tracks[operator]
        step = int(np.searchsorted(times_ns, time_ns))
        if generation < generations[operator]:
            continue
        if generation > generations[operator]:
            generations[operator] = generation
            for track in own.values():
                track[step:] = -1
        if replica not in own:
            step, own[replica] = step if own and generation else 0, np.full(len(times_ns), -1)
        own[replica][step:] = node
    return tracks


def _usage(demand: "Demand", hops: "Distances", tracks: Tracks, joined: Sequence[bool]) -> int:
    """Each replica sends to each of its parent's, or if they are placed as one, to its own."""
    steps = np.arange(len(hops))

    def travelled(sent: "Integers | int", starts: "Integers", ends: "Integers") -> int:
        return int((sent * hops[steps, starts, ends].astype(np.int64))[(starts >= 0) & (ends >= 0)].sum())

    total = 0
    for operator, parent in enumerate(demand.parents):
        for replica, track in tracks[operator].items():
            for other, above in tracks[parent].items() if parent >= 0 else ():
                if other == replica or not joined[operator]:
                    total += travelled(demand.sent[operator], track, above)
            total += travelled(demand.sizes[operator], np.append(track[0], track[:-1]), track)
            total += int(demand.own[operator, steps, track][track >= 0].sum())
    return total
