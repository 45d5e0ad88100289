"""Issues a run's continuous queries, reads their sources, and evaluates each query centrally."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dcep.apps.continuous.node import ContinuousQueries
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import QuerySpec
from dcep.apps.runtime.problems import ProblemBuilder, weights_of
from dcep.archive.runfile import Timings
from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.cep.operators import streams
from dcep.cep.reference import Reference
from dcep.core.movement import Movement, Point
from dcep.core.readings import Reading
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.placement.automatic import Automatic
from dcep.placement.bookings import Bookings, Request
from dcep.placement.triggers import Adaptive
from dcep.scenario.producers import present
from dcep.scenario.roles import Roles
from dcep.scenario.workloads.proximity import FromProximity
from dcep.sim.config import RunConfig
from dcep.sim.continuous import checks
from dcep.sim.continuous.readings import places, run_readings
from dcep.sim.continuous.usage import TrueFlows, record_usage
from dcep.sim.proximity.sources import SourceAdapter
from dcep.sim.queries import ScheduledQuery
from dcep.sim.recorder import Notifications, Recorder, record_expected, record_operators, record_readings
from dcep.sim.shared import Shared
from dcep.sim.world import Driver, World
from dcep.traces.contacts import Contacts

GRACE_NS = 30 * SECOND  # after the readings, until which nodes try to reach a producer that is gone for good


class ContinuousDriver(Driver):
    check, warnings = staticmethod(checks.check), staticmethod(checks.warnings)

    def __init__(self, world: World) -> None:
        self._world, config = world, world.config
        self._fed = (
            SourceAdapter(world, config.workload) if isinstance(config.workload, FromProximity) else None
        )
        # What proximity events bring depends on the run.
        self._shared = shared = Shared() if self._fed else world.shared
        read = partial(run_readings, config, world.roles, world.movement)
        self._readings = self._fed.due if self._fed else shared.once("readings", read)
        world.roles = replace(
            world.roles,
            sites=_sites(world.roles, world.movement),
            places=places(config, world.movement),
            leaving=_leaving(world),
        )
        self._count = self._fed.ids if self._fed else len(self._readings)
        self._queries = checks.scheduled(config, world.roles)
        self._references, self._flows = shared.once(
            ("ground truth", config.middleware.event_bytes),
            lambda: _ground_truth(config, self._queries, self._readings),
        )
        self._notifications = [Notifications(world.recorder, *each) for each in enumerate(self._references)]
        self._missing = sum(len(reference.events) for reference in self._references)
        world.readings += self._count
        world.sinks += [query.sink for query in self._queries]

    def start(self) -> None:
        world, config = self._world, self._world.config
        peeks = config.placement.oracle
        deployment = world.deployment(
            config,
            config.trees,
            {id: each.flows(config.length_s or 1) for id, each in enumerate(self._flows) if peeks},
            sends_watermarks=config.cep.needs_watermarks(nanoseconds(config.buffer_s)),
            keeps_readings=isinstance(config.adaptation, Adaptive) or isinstance(config.placement, Automatic),
            readings_end_ns=config.readings_end_ns,
            drain_ns=nanoseconds(config.scenario.drain_s),
            thrift=config.placement.thrift,
        )
        self._application = application = ContinuousQueries(world.stack, deployment, self._notify)
        self._linger()
        specs = [_spec(config, each, world.roles) for each in self._queries]
        if config.constraints.has_totals:
            bookings = _bookings(self._queries, specs, deployment)
            for each in self._queries:
                world.stack.nodes[each.sink].shared(Bookings, lambda: bookings)
        for each, spec in zip(self._queries, specs, strict=True):
            application.subscribe(each.query.tree, spec, each.sink, each.subscribed_ns, each.end_ns)
        if self._fed:
            self._fed.start(application)
            return
        self._start_sources()
        self._abandon_the_departed()

    def _start_sources(self) -> None:
        world, config, application = self._world, self._world.config, self._application
        taken, span_ns = defaultdict(list), (config.phases.readings_ns, config.readings_end_ns)
        for reading in self._readings:
            taken[reading.stream, reading.producer].append(reading)
        for stream in streams(*config.trees):
            if stream not in world.roles.producers:
                world.stack.clock.process(application.source(stream).run(taken[stream, None], *span_ns))
            for node in world.roles.producers.get(stream, ()):
                spans = present(world.movement, node)
                came_ns = next(
                    (came for came, left in spans if came <= span_ns[1] and span_ns[0] < left), None
                )
                if came_ns is None:
                    continue
                # Those that are there early join in the second half of the warm-up, and not all at once.
                half_ns = world.phases.subscription_ns // 2
                early_ns = half_ns + world.stack.nodes[node].random("joining").below(half_ns + 1)
                application.join(node, stream, max(came_ns, early_ns))
                source = application.source(stream, node)
                world.stack.clock.process(source.run(taken[stream, node], *span_ns, spans))

    def _abandon_the_departed(self) -> None:
        """Or resends would keep a run and its beacons going to the horizon. What is carried may yet come."""
        world, gone = self._world, defaultdict[int, set[int]](set)
        for node in set().union(*world.roles.producers.values()) if not world.config.network.carries else ():
            spans = [span for span in present(world.movement, node) if span[0] < world.phases.horizon_ns]
            gone[max(world.phases.drain_ns + GRACE_NS, spans[-1][1] if spans else 0)].add(node)
        for time_ns in sorted(each for each in gone if each < world.phases.horizon_ns):
            world.stack.clock.daemon(time_ns, self._application.abandon, gone[time_ns])

    def _notify(self, time_ns: int, query: int, event: Event) -> None:
        if self._notifications[query].note(time_ns, event):
            self._missing -= 1
            self._linger()

    def _linger(self) -> None:
        """The experimenter's view: no node learns of it."""
        linger_s, clock = self._world.config.linger_s, self._world.stack.clock
        if linger_s is not None and not self._missing:
            clock.end_by(max(clock.now, self._world.phases.drain_ns) + nanoseconds(linger_s))

    def finish(self) -> Timings:
        world = self._world
        self._application.close()
        timings = self._fed.driver.finish() if self._fed else {}
        world.recorder.once(self._shared, "queries", self._record_queries)
        record_usage(world, self._queries, self._flows, self._shared)
        return timings

    def _record_queries(self, recorder: Recorder) -> None:
        readings = self._fed.close() if self._fed else self._readings
        record_readings(recorder, readings, lambda reading: self._world.roles.sources[reading.stream])
        for each, reference in zip(self._queries, self._references, strict=True):
            query, span = each.query, (each.subscribed_ns, each.start_ns, each.end_ns)
            recorder.row(
                "queries", each.id, each.sink, query.text, *span, reference.size, query.selectivity_asked
            )
            record_operators(recorder, each.id, query.tree)
            record_expected(recorder, each.id, reference)


def _sites(roles: Roles, movement: Movement | Contacts) -> dict[int, Point]:
    """Of the classes' nodes that stand still."""
    if isinstance(movement, Contacts):
        return {}
    tracks = {node: movement.track(node)[:, 1:] for nodes in roles.classes.values() for node in nodes}
    return {node: tuple(track[0].tolist()) for node, track in tracks.items() if (track == track[0]).all()}


def _leaving(world: World) -> frozenset[str]:
    """A deployment knows whether its sensors are there to stay, though not who will leave, or when."""
    phases = world.config.phases
    return frozenset(
        stream
        for stream, nodes in world.roles.producers.items()
        if any(
            phases.readings_ns < left < phases.horizon_ns
            for n in nodes
            for _, left in present(world.movement, n)
        )
    )


def _spec(config: RunConfig, scheduled: ScheduledQuery, roles: Roles) -> QuerySpec:
    pinned = config.constraints.pinned if scheduled.id <= config.queries.copies else {}
    return QuerySpec(
        scheduled.id,
        config.placement,
        scheduled.start_ns,
        config.queries.share,
        # Sources cannot have been deployed for a query that comes later, or whose leaves may be elsewhere.
        pushed=config.placement.sources_push and not scheduled.query.start_s and not pinned,
        coordinator=scheduled.sink if isinstance(config.adaptation, Adaptive) else None,
        pins=tuple((int(id), roles.node(label, "constraints.pinned")) for id, label in pinned.items()),
    )


def _bookings(
    queries: Sequence[ScheduledQuery], specs: Sequence[QuerySpec], deployment: Deployment
) -> Bookings:
    roles, parts = deployment.roles, deployment.parts
    builders = [
        ProblemBuilder(each.query.tree, spec, each.sink, roles.sources, deployment)
        for each, spec in zip(queries, specs, strict=True)
    ]
    requests = [
        Request(
            builder.problem({}), weight, each.subscribed_ns, NEVER if each.end_ns is None else each.end_ns
        )
        for each, builder, weight in zip(
            queries, builders, weights_of(builders, parts.objective), strict=True
        )
    ]
    limits = enumerate(map(parts.constraints.total_capacity_of, roles.labels))
    return Bookings({node: limit for node, limit in limits if limit is not None}, requests)


def _ground_truth(
    config: RunConfig, queries: Sequence[ScheduledQuery], readings: Sequence[Reading]
) -> tuple[list[Reference], list[TrueFlows]]:
    """By query. Equal queries over equal spans are evaluated once."""
    known: dict[tuple[str, int, int | None], tuple[Reference, TrueFlows]] = {}
    limits, found, payloads = Limits(len(readings)), [], config.workload.payloads(streams(*config.trees))
    for each in queries:
        tree = each.query.tree
        key = tree[-1].signature, each.start_ns, each.end_ns
        if key not in known:
            read = set(streams(tree))
            own = [reading for reading in readings if reading.stream in read and each.covers(reading.time_ns)]
            flows = TrueFlows(tree, own, config.middleware.event_bytes, payloads)
            known[key] = Reference(tree, own, flows.note, limits), flows
        else:
            limits.charge(*known[key][0].cost, f"with {each.id + 1:,} of the run's queries")
        found.append(known[key])
    return [reference for reference, _ in found], [flows for _, flows in found]
