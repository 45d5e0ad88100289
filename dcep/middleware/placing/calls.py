"""Runs a policy's protocol on a node: its steps are coroutines, and its calls are messages."""

from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from inspect import iscoroutine
from itertools import count
from typing import Any

from dcep.middleware.context import Context
from dcep.middleware.endpoint import Endpoint
from dcep.middleware.medium import Timer
from dcep.middleware.messages import Answer, Call, Key
from dcep.middleware.placing.packing import packed
from dcep.middleware.placing.view import Draws, NodeView
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.placement._guard import guarded, node_number
from dcep.placement._planning import Step
from dcep.placement.base import NoRoute, Policy, Unplaceable
from dcep.units import NEVER, SECOND, nanoseconds

MARGIN_NS = SECOND // 50  # by which a step gives up before its caller does, so that it can still answer
MAX_CALLS_AT_ONCE = 100_000  # on a node, while no time passes: more is a protocol that never ends

Then = Callable[[Any], None]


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


class NodePeer(NodeView):
    def __init__(self, caller: "Caller", query: int, policy: Policy, until_ns: int) -> None:
        super().__init__(caller.node, query, caller.context, caller.draws)
        self.policy = policy
        self.memory = caller.memories[query]
        self._caller = caller
        self._medium = caller.context.medium
        self._until_ns = until_ns

    @property
    def now_s(self) -> float:
        return self._medium.now / SECOND

    @property
    def left_s(self) -> float:
        return max(0, self._until_ns - self._medium.now) / SECOND

    @property
    def load(self) -> int:
        return sum(key[0] != self._query for key in self._caller.operators)

    async def ask(
        self, nodes: Iterable[int], step: Step, *arguments: Any, wait_s: float | None = None
    ) -> dict[int, Any]:
        call, nodes = self._call(step, arguments, wait_s, awaited=True), self._checked(nodes)
        if not nodes or call.until_ns <= self._medium.now:
            return {}
        answers = await _Wait(partial(self._caller.ask, call, nodes))
        for refusal in (answer for answer in answers.values() if isinstance(answer, Unplaceable)):
            raise refusal
        return {node: answers[node] for node in sorted(answers) if answers[node] is not None}

    def tell(self, nodes: Iterable[int], step: Step, *arguments: Any) -> None:
        if nodes := self._checked(nodes):
            self._caller.ask(self._call(step, arguments, None, awaited=False), nodes, lambda answers: None)

    async def sleep(self, seconds: float) -> None:
        delay_ns = max(1, nanoseconds(seconds))
        await _Wait(lambda then: self._medium.after(delay_ns, then, None))

    def true_neighbours(self) -> list[list[int]]:
        context = self._caller.context
        if not context.truth:
            raise PermissionError("only a policy that says `oracle = True` may see the true topology")
        down = context.power.down
        return [
            [] if node in down else [other for other in others if other not in down]
            for node, others in enumerate(context.truth.neighbours(self._medium.now))
        ]

    def prolong(self) -> None:
        """For what the middleware asks once the policy's time is up."""
        self._until_ns = NEVER

    def _checked(self, nodes: Iterable[int]) -> set[int]:
        return {node_number(node, self.nodes) for node in nodes}

    def _call(self, step: Step, arguments: tuple[Any, ...], wait_s: float | None, awaited: bool) -> Call:
        settings = self._caller.context.settings
        until_ns = self._medium.now + nanoseconds(settings.answer_s if wait_s is None else wait_s)
        if awaited:
            until_ns = min(until_ns, self._until_ns)
        arguments, size = packed(arguments)
        number = self._caller.next_number()
        return Call(
            self._query, number, settings.ack_bytes + size, self.policy, step, arguments, until_ns, awaited
        )


class Caller:
    """A step runs at most once, however often its call arrives. A crash holds it up, and no more."""

    def __init__(
        self, node: int, context: Context, endpoint: Endpoint, draws: Draws, operators: Mapping[Key, object]
    ) -> None:
        self.node, self.context, self.draws, self.operators = node, context, draws, operators
        self.memories: defaultdict[int, dict[str, Any]] = defaultdict(dict)  # by query
        self._medium = context.medium
        self._endpoint = endpoint
        self._numbers = count()
        self._instant = (0, 0)  # a time, and the number of its first call
        self._asking: dict[int, _Asking] = {}
        self._answers: dict[tuple[int, int], Answer | None] = {}  # by caller and number; None while it runs
        self._kept: deque[tuple[int, tuple[int, int]]] = deque()  # until when

    def next_number(self) -> int:
        number = next(self._numbers)
        if self._instant[0] < self._medium.now:
            self._instant = self._medium.now, number
        elif number - self._instant[1] > MAX_CALLS_AT_ONCE:
            raise RuntimeError(f"{MAX_CALLS_AT_ONCE:,} calls were made while no time passed")
        return number

    def run(self, peer: NodePeer, step: Step, arguments: tuple[Any, ...], then: Then) -> None:
        """`then` gets the step's value, or its NoRoute or Unplaceable."""

        async def steps() -> Any:
            value = step(peer, *arguments)
            return await value if iscoroutine(value) else value

        self._resume(steps(), peer.policy, then, None)

    def _resume(self, steps: Coroutine[Any, Any, Any], policy: Policy, then: Then, value: Any) -> None:
        with guarded(policy):
            try:
                wait = steps.send(value)
            except StopIteration as stop:
                wait, value = None, stop.value
            except (NoRoute, Unplaceable) as refusal:
                wait, value = None, refusal
            else:
                if not isinstance(wait, _Wait):
                    raise TypeError("a step may await only the peer's ask and sleep")
        if wait:
            wait.begin(partial(self.context.power.when_up, self.node, self._resume, steps, policy, then))
        else:
            then(value)

    def ask(self, call: Call, nodes: set[int], then: Then) -> None:
        self._asking[call.number] = asking = _Asking(call, nodes, then)
        if self.node in nodes:
            self._medium.after(0, self.context.power.when_up, self.node, self.receive, call, self.node)
        self._repeat(asking, dict.fromkeys(nodes, 0))

    def _repeat(self, asking: _Asking, copies: dict[int, int]) -> None:
        if asking.call.number not in self._asking:
            return
        asking.timer, left_ns = None, asking.call.until_ns - self._medium.now
        if left_ns <= 0:
            self._finish(asking)
            return
        for node in sorted(asking.silent - {self.node}) if self.node not in self.context.power.down else ():
            copies[node] += self._send(node, asking.call, copies[node])
        asking.timer = self._medium.after(
            min(left_ns, self._endpoint.retry_delay_ns()), self._repeat, asking, copies
        )

    def _finish(self, asking: _Asking) -> None:
        del self._asking[asking.call.number]
        if asking.timer:
            self._medium.stop_awaiting(asking.timer)
        asking.then(asking.answers)

    def _send(self, node: int, message: Call | Answer, copies: int = 0) -> bool:
        """What does not fit one datagram is charged as several, of which only the last must arrive."""
        full, rest = divmod(message.size - 1, MAX_PAYLOAD_BYTES)
        for _ in range(full):
            self._endpoint.send_once(node, Answer(message.query, -1, MAX_PAYLOAD_BYTES, None), copies)
        return self._endpoint.send_once(node, message._replace(size=rest + 1) if full else message, copies)

    def receive(self, message: Call | Answer, sender: int) -> None:
        if isinstance(message, Call):
            self._serve(message, sender)
        elif (asking := self._asking.get(message.number)) and sender in asking.silent:
            asking.silent.remove(sender)
            asking.answers[sender] = message.value
            if not asking.silent:
                self._finish(asking)

    def _serve(self, call: Call, sender: int) -> None:
        now, key = self._medium.now, (sender, call.number)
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
        peer = NodePeer(self, call.query, call.policy, until_ns)
        if not call.awaited:
            answer_with(None)
        self.run(
            peer, call.step, packed(call.arguments)[0], answer_with if call.awaited else lambda value: None
        )

    def _answer(self, call: Call, caller: int, value: Any) -> None:
        with guarded(call.policy):
            value, size = packed(None if isinstance(value, NoRoute) else value)
        answer = Answer(call.query, call.number, self.context.settings.ack_bytes + size, value)
        if (caller, call.number) in self._answers:
            self._answers[caller, call.number] = answer
        if caller == self.node:
            self._medium.after(0, self.receive, answer, caller)
        else:
            self._send(caller, answer)
