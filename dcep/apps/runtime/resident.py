"""What a policy does on every node, beside all queries: it adds to the node's beacons, and it ticks."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import control
from dcep.apps.runtime.messenger import Messenger
from dcep.apps.runtime.packing import packed
from dcep.apps.runtime.protocols import Caller, NodePeer, Scope
from dcep.apps.runtime.view import NodeView, attachments, key_of, overheard
from dcep.core.parts import fault, guarded
from dcep.core.records import NO_QUERY, Kind
from dcep.core.units import SECOND
from dcep.net.network import Attachment
from dcep.net.node import Node
from dcep.net.routes import Unanswered
from dcep.net.sockets import Socket
from dcep.net.stack import Application, Stack
from dcep.net.transport.base import Header
from dcep.placement.automatic import policies_in
from dcep.placement.base import NoRoute, Policy, Unplaceable
from dcep.placement.guard import tick_ns

MAX_BEACON_BYTES = 256  # of a policy, so that the four of `automatic` leave half a frame to the HELLO
OWN_BEACON_NS = 2 * SECOND  # where routing has no beacons; OLSR's default


class Beacon(NamedTuple):
    """An attachment that travels alone."""

    query: int
    values: dict[str, Any]  # by policy
    size: int

    def header(self, deployment: Deployment) -> Header:
        return control(Kind.PLACEMENT, self.query, deployment.settings.ack_bytes + self.size)


class Resident(Application):
    """Its timers keep no run going."""

    def __init__(self, node: Node, socket: Socket, deployment: Deployment) -> None:
        messenger = Messenger(node, socket, deployment)
        self.receive = messenger.endpoint.receive  # type: ignore[assignment]
        self._node = node
        self._caller = Caller(messenger, {})
        self._latest: dict[str, tuple[Any, int]] = {}  # by policy: its value, and the size of that
        messenger.on(Beacon, self._hear)

    def start_beacons(self, policies: dict[str, Policy]) -> None:
        """Just before each of routing's rounds, since at one instant the network comes first."""
        interval_ns = self._node.routes.beacon_interval_ns or OWN_BEACON_NS
        self._node.clock.daemon(interval_ns - 1, self._beacon, policies, interval_ns)

    def _beacon(self, policies: dict[str, Policy], interval_ns: int) -> None:
        node = self._node
        node.clock.daemon(interval_ns, self._beacon, policies, interval_ns)
        if node.down:
            return
        news = {key: value for key, policy in policies.items() if (value := self._value(policy))}
        self._latest |= news
        sent = self._latest if news else {}  # receivers keep one attachment, so it has every policy's
        values = {key: value for key, (value, _) in sent.items()}
        size = sum(size for _, size in sent.values())
        if node.routes.beacon_interval_ns:
            node.routes.attach(values, size)
            return
        for gone in overheard(node).keys() - attachments(node).keys():
            del overheard(node)[gone]
        if size:
            self._caller.broadcast(Beacon(NO_QUERY, values, size))

    def _value(self, policy: Any) -> tuple[Any, int] | None:
        """A copy with its size. Even an empty one says something, and so takes a byte."""
        value = None
        with guarded(policy), suppress(NoRoute, Unanswered):
            value = policy.beacon(NodeView(self._node, NO_QUERY, policy, self._caller.deployment))
        if value is None:
            return None
        try:
            value, size = packed(value)
        except TypeError as error:
            raise fault(policy, "beacon", f"returned what no beacon can carry: {error}") from None
        if size > MAX_BEACON_BYTES:
            raise fault(policy, "beacon", f"returned {size:,} bytes; a beacon takes {MAX_BEACON_BYTES}")
        return value, max(size, 1)

    def _hear(self, beacon: Beacon, sender: int) -> None:
        overheard(self._node)[sender] = Attachment(beacon.values, self._node.clock.now)

    def start_ticks(self, policies: Sequence[Policy]) -> None:
        """Each node has a phase of its own, or all would send at once."""
        for policy in policies:
            period_ns = tick_ns(policy)
            phase_ns = self._node.random("placement ticks").below(period_ns)
            self._node.clock.daemon(phase_ns, self._tick, policy, period_ns)

    def _tick(self, policy: Any, period_ns: int) -> None:
        clock = self._node.clock
        clock.daemon(period_ns, self._tick, policy, period_ns)
        if not self._node.down:
            peer = NodePeer(self._caller, Scope(NO_QUERY, policy), clock.now + period_ns)
            self._caller.run(peer, policy.tick, (), partial(_end_tick, policy))

    def crash(self) -> None:
        self._latest.clear()
        overheard(self._node).clear()


def _end_tick(policy: Policy, outcome: object) -> None:
    if isinstance(outcome, Unplaceable):
        raise fault(policy, "tick", "raised Unplaceable in a tick, which places nothing")


def settle(policy: Policy, stack: Stack, deployment: Deployment) -> None:
    """Under `automatic` a node cannot know whose turn will come, so it serves all policies all the time."""
    policies = {key_of(each): each for each in policies_in(policy) if each.__hooks__}
    if not policies:
        return
    beaconing = {key: each for key, each in policies.items() if "beacon" in each.__hooks__}
    ticking = [each for each in policies.values() if "tick" in each.__hooks__]
    residents = stack.install(partial(Resident, deployment=deployment))
    for node in stack.nodes:
        if beaconing:
            residents[node.id].start_beacons(beaconing)
        residents[node.id].start_ticks(ticking)
