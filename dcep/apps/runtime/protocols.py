"""Runs a policy's protocol on a node: its steps are coroutines, and its calls are messages."""

from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from inspect import iscoroutine, isgenerator
from itertools import count
from typing import Any, NamedTuple

from dcep.apps.runtime.components import Events
from dcep.apps.runtime.deployment import Deployment, Truth
from dcep.apps.runtime.messages import NUMBER_BYTES, Key, Payload, control
from dcep.apps.runtime.messenger import Messenger
from dcep.apps.runtime.operators import HostedOperator
from dcep.apps.runtime.packing import packed
from dcep.apps.runtime.view import NodeView, operators_on
from dcep.core.parts import fault
from dcep.core.records import NO_QUERY, Kind
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.node import Node
from dcep.net.scheduler import Timer
from dcep.net.transport.base import Header
from dcep.placement.base import NoRoute, Policy, Unplaceable
from dcep.placement.bookings import Bookings
from dcep.placement.guard import guarded, node_number
from dcep.placement.planning import Step
from dcep.placement.problem import Ways

MARGIN_NS = SECOND // 50  # by which a step gives up before its caller does, so that it can still answer
MAX_CALLS_AT_ONCE = 100_000  # on a node, while no time passes: more is a protocol that never ends
MAX_BROADCASTS_HZ = 1000  # of a node: more than a radio can send, and so a flood that never ends
JITTER_NS = SECOND // 100  # before a broadcast, or all who heard one frame would send at once and collide

Then = Callable[[Any], None]


class Scope(NamedTuple):
    """What a protocol is about."""

    query: int  # NO_QUERY in a policy's `tick`
    policy: Policy
    generation: int = 0  # only of a range, whose plans have nothing in common with another's
    sources: Mapping[str, int] | None = None  # where they are not those of the deployment


class Call(NamedTuple):
    """Asks a node to run a step of a policy's protocol. Unless broadcast, it is repeated until answered."""

    query: int
    number: int  # counts its sender's calls
    size: int
    scope: Scope
    step: Step
    arguments: tuple[Any, ...]
    until_ns: int
    awaited: bool  # or else it is answered at once, or never if it is broadcast
    broadcast: bool = False

    def header(self, deployment: Deployment) -> Header:
        return control(Kind.PLACEMENT, self.query, self.size)


class Answer(NamedTuple):
    query: int
    number: int
    size: int
    value: Any

    def header(self, deployment: Deployment) -> Header:
        return control(Kind.PLACEMENT, self.query, self.size)


@dataclass
class _Wait:
    begin: Callable[[Then], object]

    def __await__(self) -> Generator["_Wait", Any, Any]:
        return (yield self)


@dataclass
class _Asking:
    call: Call
    silent: set[int]
    then: Then
    answers: dict[int, Any] = field(default_factory=dict)
    timer: Timer | None = None


def bookings_at(node: Node) -> Bookings:
    """Under a capacity for all queries, their sinks are given the same."""
    return node.shared(Bookings, Bookings)


class NodePeer(NodeView):
    def __init__(self, caller: "Caller", scope: Scope, until_ns: int) -> None:
        super().__init__(caller.node, scope.query, scope.policy, caller.deployment, scope.sources)
        self.memory = caller.memories[scope.query, scope.generation]
        self._scope = scope
        self._caller = caller
        self._clock = caller.node.clock
        self._until_ns = until_ns

    @property
    def left_s(self) -> float:
        return max(0, self._until_ns - self._clock.now) / SECOND

    async def ask(
        self, nodes: Iterable[int], step: Step, *arguments: Any, wait_s: float | None = None
    ) -> dict[int, Any]:
        nodes = self._checked(nodes)
        call = self._call(step, arguments, nodes, wait_s, awaited=True)
        return await self._answers(call, nodes) if nodes else {}

    async def ask_neighbours(
        self, step: Step, *arguments: Any, wait_s: float | None = None
    ) -> dict[int, Any]:
        call = self._to_all(self._call(step, arguments, set(), wait_s, awaited=True))
        return await self._answers(call, set(self.neighbours()))

    async def _answers(self, call: Call, nodes: set[int]) -> dict[int, Any]:
        if call.until_ns <= self._clock.now:
            return {}
        answers = await _Wait(partial(self._caller.ask, call, nodes))
        for refusal in (answer for answer in answers.values() if isinstance(answer, Unplaceable)):
            raise refusal
        return {node: answers[node] for node in sorted(answers) if answers[node] is not None}

    def tell(self, nodes: Iterable[int], step: Step, *arguments: Any) -> None:
        if nodes := self._checked(nodes):
            call = self._call(step, arguments, nodes, None, awaited=False)
            self._caller.ask(call, nodes, lambda answers: None)

    def broadcast(self, step: Step, *arguments: Any) -> None:
        self._caller.broadcast(self._to_all(self._call(step, arguments, set(), None, awaited=False)))

    def fits_frame(self, *arguments: Any) -> bool:
        return self._packed(arguments)[1] <= MAX_PAYLOAD_BYTES

    def _to_all(self, call: Call) -> Call:
        if call.size > MAX_PAYLOAD_BYTES:
            raise ValueError(
                f"a broadcast is one frame of at most {MAX_PAYLOAD_BYTES:,} bytes, not {call.size:,}"
            )
        self._caller.count_broadcast()
        return call._replace(broadcast=True)

    async def sleep(self, seconds: float) -> None:
        delay_ns = max(1, nanoseconds(seconds))
        await _Wait(lambda then: self._caller.after(self._query, delay_ns, then, None))

    def distance(self, destination: int) -> float:
        return self._caller.deployment.parts.objective.distance(self.hops_by_link(destination))

    @property
    def far(self) -> float:
        return self._caller.deployment.parts.objective.far(self.nodes)

    @property
    def range_m(self) -> float:
        return self._roles.range_m

    def lines(self) -> dict[int, float]:
        return {node: self.distance(node) for node in self._node.routes.line_neighbours()}

    def held_bytes(self) -> dict[int, int]:
        deployment = self._caller.deployment
        if deployment.parts.migration.events is Events.DROPPED:
            return {}
        return {
            id: sum(map(deployment.size_of, hosted.held()))
            for (query, id, _), hosted in self._caller.operators.items()
            if query == self._query and isinstance(hosted, HostedOperator) and hosted.events()
        }

    def true_neighbours(self) -> list[list[int]]:
        return self._truth.neighbours()

    def true_ways(self) -> Ways | None:
        return self._truth.ways()

    def true_bookings(self) -> Bookings:
        assert self._truth  # which refuses all but an oracle
        return bookings_at(self._node)

    @property
    def query(self) -> int:
        return self._query

    @property
    def now_ns(self) -> int:
        return self._clock.now

    def log_solution(self, verdict: tuple[object, ...]) -> None:
        self._node.log.row("solutions", self._clock.now, self._query, *verdict)

    @property
    def _truth(self) -> Truth:
        if not (truth := self._caller.deployment.truth):
            raise PermissionError("only a policy that says `oracle = True` may see the true topology")
        return truth

    def patiently(self, work: Callable[[], Any], then: Then) -> None:
        self._node.routes.patiently(work, then, self._until_ns, self._query != NO_QUERY)

    def prolong(self) -> None:
        """For what the coordinator asks once the policy's time is up."""
        self._until_ns = NEVER

    def _checked(self, nodes: Iterable[int]) -> set[int]:
        return {node_number(node, self.nodes) for node in nodes}

    def _call(
        self, step: Step, arguments: tuple[Any, ...], nodes: set[int], wait_s: float | None, awaited: bool
    ) -> Call:
        settings = self._caller.deployment.settings
        until_ns = self._clock.now + nanoseconds(settings.answer_s if wait_s is None else wait_s)
        until_ns += self._node.routes.search_ns(nodes)
        if awaited:
            until_ns = min(until_ns, self._until_ns)
        arguments, size = self._packed(arguments)
        number = self._caller.next_number()
        return Call(self._query, number, size, self._scope, step, arguments, until_ns, awaited)

    def _packed(self, arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], int]:
        """A copy, and the size of a call that holds it."""
        arguments, size = packed(arguments)
        size += NUMBER_BYTES * len(self._scope.sources or ())
        return arguments, self._caller.deployment.settings.ack_bytes + size


def _advance(steps: Coroutine[Any, Any, Any], policy: Policy, value: Any) -> Any:
    """Gives what they await next, or else their value or refusal."""
    with guarded(policy):
        try:
            wait = steps.send(value)
        except StopIteration as stop:
            return stop.value
        except (NoRoute, Unplaceable) as refusal:
            return refusal
        if not isinstance(wait, _Wait):
            raise TypeError("a step may await only the peer's ask, ask_neighbours and sleep")
        return wait


class Caller:
    """A step runs at most once, however often its call arrives. A crash holds it up, and no more."""

    def __init__(self, messenger: Messenger, operators: Mapping[Key, object]) -> None:
        self.node, self.deployment, self.operators = messenger.node, messenger.deployment, operators
        operators_on(self.node).append(operators)
        self.memories: defaultdict[tuple[int, int], dict[str, Any]] = defaultdict(dict)  # by scope
        self._clock = self.node.clock
        self._messenger = messenger
        self._numbers = count()
        self._instant = (0, 0)  # a time, and the number of its first call
        self._broadcasts_ns: deque[int] = deque()  # the latest
        self._asking: dict[int, _Asking] = {}
        self._answers: dict[tuple[int, int], Answer | None] = {}  # by caller and number; None while it runs
        self._kept: deque[tuple[int, tuple[int, int]]] = deque()  # until when
        messenger.on(Call, self._serve)
        messenger.on(Answer, self._hear)

    def plan(self, scope: Scope, step: Step, arguments: tuple[Any, ...], then: Then) -> None:
        until_ns = self._clock.now + nanoseconds(self.deployment.settings.planning_s)
        self.run(NodePeer(self, scope, until_ns), step, arguments, then)

    def next_number(self) -> int:
        number = next(self._numbers)
        if self._instant[0] < self._clock.now:
            self._instant = self._clock.now, number
        elif number - self._instant[1] > MAX_CALLS_AT_ONCE:
            raise RuntimeError(f"{MAX_CALLS_AT_ONCE:,} calls were made while no time passed")
        return number

    def count_broadcast(self) -> None:
        recent, now = self._broadcasts_ns, self._clock.now
        recent.append(now)
        if len(recent) > MAX_BROADCASTS_HZ and recent.popleft() > now - SECOND:
            raise RuntimeError(f"a node may broadcast {MAX_BROADCASTS_HZ:,} times in a second")

    def after(
        self, query: int, delay_ns: int, action: Callable[..., object], *arguments: Any
    ) -> Timer | None:
        """The timer, if the run waits for it. It does not for what goes on beside all queries."""
        if query != NO_QUERY:
            return self._clock.after(delay_ns, action, *arguments)
        self._clock.daemon(delay_ns, action, *arguments)
        return None

    def broadcast(self, payload: Payload) -> None:
        delay_ns = self.node.random("placement jitter").below(JITTER_NS)
        self.after(payload.query, delay_ns, self._messenger.broadcast, payload)

    def run(self, peer: NodePeer, step: Step, arguments: tuple[Any, ...], then: Then) -> None:
        """`then` gets the step's value, or its NoRoute or Unplaceable."""

        async def steps() -> Any:
            value = step(peer, *arguments)
            if isgenerator(value):  # whose body has not run
                raise fault(peer.policy, value.__name__, f"expected {value.__name__} to return, not yield")
            return await value if iscoroutine(value) else value

        self._resume(steps(), peer, then, None)

    def _resume(self, steps: Coroutine[Any, Any, Any], peer: NodePeer, then: Then, value: Any) -> None:
        def go_on(outcome: Any) -> None:
            if isinstance(outcome, _Wait):
                outcome.begin(partial(self.node.when_up, self._resume, steps, peer, then))
            else:
                then(outcome)

        peer.patiently(partial(_advance, steps, peer.policy, value), go_on)

    def ask(self, call: Call, nodes: set[int], then: Then) -> None:
        self._asking[call.number] = asking = _Asking(call, nodes, then)
        if call.broadcast:
            self.broadcast(call)
        elif self.node.id in nodes:
            self.node.after(0, self._serve, call, self.node.id)
        self._repeat(asking, dict.fromkeys(nodes, 0))

    def _repeat(self, asking: _Asking, copies: dict[int, int]) -> None:
        if asking.call.number not in self._asking:
            return
        asking.timer, left_ns = None, asking.call.until_ns - self._clock.now
        if left_ns <= 0:
            self._finish(asking)
            return
        if not asking.call.broadcast:
            for node in sorted(asking.silent - {self.node.id}) if not self.node.down else ():
                copies[node] += self._send(node, asking.call, copies[node])
            left_ns = min(left_ns, self._messenger.endpoint.retry_delay_ns())
        asking.timer = self.after(asking.call.query, left_ns, self._repeat, asking, copies)

    def _finish(self, asking: _Asking) -> None:
        del self._asking[asking.call.number]
        if asking.timer:
            self._clock.stop_awaiting(asking.timer)
        asking.then(asking.answers)

    def _send(self, node: int, message: Call | Answer, copies: int = 0) -> bool:
        """What does not fit one datagram is charged as several, of which only the last must arrive."""
        full, rest = divmod(message.size - 1, MAX_PAYLOAD_BYTES)
        for _ in range(full):
            self._messenger.send_once(node, Answer(message.query, -1, MAX_PAYLOAD_BYTES, None), copies)
        return self._messenger.send_once(node, message._replace(size=rest + 1) if full else message, copies)

    def _hear(self, message: Answer, sender: int) -> None:
        if not (asking := self._asking.get(message.number)):
            return
        if asking.call.broadcast:  # which may reach more nodes than it knew of
            asking.answers[sender] = message.value
        if sender in asking.silent:
            asking.silent.remove(sender)
            asking.answers[sender] = message.value
            if not asking.silent:
                self._finish(asking)

    def _serve(self, call: Call, sender: int) -> None:
        now, key = self._clock.now, (sender, call.number)
        while self._kept and self._kept[0][0] < now:
            self._answers.pop(self._kept.popleft()[1], None)
        if call.until_ns < now:
            return
        if key in self._answers:
            if answer := self._answers[key]:
                self._send(sender, answer, 1)
            return
        self._answers[key] = None
        self._kept.append((call.until_ns, key))
        answer_with = partial(self._answer, call, sender)
        until_ns = call.until_ns - min(MARGIN_NS, (call.until_ns - now) // 4 + 1) if call.awaited else NEVER
        peer = NodePeer(self, call.scope, until_ns)
        if not call.awaited and not call.broadcast:
            answer_with(None)
        self.run(
            peer, call.step, packed(call.arguments)[0], answer_with if call.awaited else lambda value: None
        )

    def _answer(self, call: Call, caller: int, value: Any) -> None:
        with guarded(call.scope.policy):
            value, size = packed(None if isinstance(value, NoRoute) else value)
        answer = Answer(call.query, call.number, self.deployment.settings.ack_bytes + size, value)
        if (caller, call.number) in self._answers:
            self._answers[caller, call.number] = answer
        if caller == self.node.id:
            self._clock.after(0, self._hear, answer, caller)
        else:
            self._send(caller, answer)
