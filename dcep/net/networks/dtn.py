"""Networks that store, carry and forward. Each kind is a `CarryingProtocol`."""

import heapq
from collections.abc import Iterable
from functools import partial
from numbers import Integral, Real
from operator import itemgetter
from typing import Annotated, Any

from pydantic import Field, field_validator

from dcep.core.parts import fault
from dcep.core.settings import Integer, Number, Period, choices
from dcep.core.units import nanoseconds
from dcep.net.dtn.carrier import MAX_ENTRIES
from dcep.net.dtn.store import DROP_RANKS, Copy, Note, Store
from dcep.net.network import Network, Topology
from dcep.net.networks.radio import OlsrPart, UnicastPart, WifiPart
from dcep.net.own import Clock, OwnNode, Site

Fraction = Annotated[Number, Field(ge=0, le=1)]
LEAST_GREETING_S = 1


class CarryingProtocol(OlsrPart, UnicastPart, WifiPart):
    """Decides who gets a copy of a message; as it stands here, everyone. OLSR's HELLOs tell of contacts.

    One object serves all nodes, so whatever a node knows belongs in its `node.state`.
    """

    buffer_bytes: Annotated[Integer, Field(ge=1)] = 5_000_000  # of messages, on each node
    lifetime_s: Period = 3600.0  # of a message; its origin sends it anew if it is unacknowledged by then
    drop: str = "oldest"  # which gives way in a full buffer; or first_stored, last_stored, most_forwarded
    # The mean wait before a new message is offered to neighbours other than its destination.
    offer_delay_s: Period = 0.05

    @field_validator("drop")
    @classmethod
    def _known_policy(cls, name: str) -> str:
        if name not in DROP_RANKS:
            raise ValueError(f"there is no drop policy {name!r}; {choices(name, DROP_RANKS)}")
        return name

    def start(self, node: OwnNode) -> None:
        """At time 0, and with an empty state after each crash."""

    def greet_every_s(self) -> float | None:
        """During a long contact. None greets only at its start."""
        return None

    def note(self, node: OwnNode) -> Note:
        """What it tells a neighbour in a greeting: a number for each of some whole numbers, such as nodes."""
        return {}

    def meet(self, node: OwnNode, neighbour: int, note: Note) -> None:
        """The neighbour's greeting has come."""

    def offer(self, node: OwnNode, neighbour: int, messages: list[Copy]) -> Iterable[Copy]:
        """Those that the neighbour may have, in any order. It is asked at greetings, and of new messages.

        Whatever it says, a node offers a neighbour the messages addressed to it.
        """
        return messages

    def tokens(self) -> int:
        """Of a new message: how many copies it stands for."""
        return 1

    def split(self, tokens: int) -> tuple[int, int]:
        """The tokens that stay, and those that go with a new copy. A copy with none is not kept, or made."""
        return tokens, tokens

    @property
    def carries(self) -> bool:
        return True

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        from dcep.net.dtn.layer import BundleLayer, Rules  # imported late: Numba is slow to load

        network = self.radios(topology, seed, log_beacons, self.unicast(), *self.olsr())
        times_ns, site = (
            (nanoseconds(self.lifetime_s), nanoseconds(self.offer_delay_s)),
            Site(self, topology, seed),
        )
        rules = Rules(
            self.buffer_bytes, self.drop, *times_ns, partial(_Router, self, site), site.check_unshared
        )
        network.dtn = BundleLayer(network, network.routing, rules, topology.links.nodes, seed)
        return network


class _Router:
    """Asks the protocol for one node, and checks its answers."""

    def __init__(self, protocol: CarryingProtocol, site: Site, node: int, clock: Clock) -> None:
        self._protocol, self._node = protocol, OwnNode(node, site, clock)
        self._offers_all = type(protocol).offer is CarryingProtocol.offer
        self.idle_greetings = site.topology.idle_greetings or type(protocol).meet is not CarryingProtocol.meet
        self._splits: dict[int, tuple[int, int]] = {}
        every_s = protocol.greet_every_s()
        if every_s is not None and not (isinstance(every_s, Real) and every_s >= LEAST_GREETING_S):
            raise self._wrong("greet_every_s", f"None, or {LEAST_GREETING_S} or more", every_s)
        self.greet_every_ns = nanoseconds(every_s or 0)
        protocol.start(self._node)

    def _wrong(self, method: str, wanted: str, found: object) -> Exception:
        return fault(self._protocol, method, f"expected {wanted} from {method}, found {found!r:.60}")

    def tokens(self) -> int:
        if not _is_count(tokens := self._protocol.tokens(), 1):
            raise self._wrong("tokens", "a whole number above 0", tokens)
        return tokens

    def note(self) -> Note:
        if (note := self._protocol.note(self._node)) == {}:
            return {}
        if not (isinstance(note, dict) and _all_are(note, Integral) and _all_are(note.values(), Real)):
            raise self._wrong("note", "a dict from whole numbers to numbers", note)
        if len(note) > MAX_ENTRIES:
            raise self._wrong("note", f"at most the {MAX_ENTRIES} entries that fit a frame", len(note))
        return dict(note)

    def meet(self, neighbour: int, note: Note) -> None:
        self._protocol.meet(self._node, neighbour, note)

    def worth_offering(self, ids: set[int], store: Store, neighbour: int) -> set[int]:
        if self._offers_all or not ids:
            return ids
        answer = self._protocol.offer(self._node, neighbour, [*map(store.copies.__getitem__, ids)])
        if type(answer) is not list and isinstance(answer, Iterable):
            answer = list(answer)  # so that a generator's own errors are not taken for those below
        try:
            return {copy.bundle.id for copy in answer}
        except (TypeError, AttributeError):
            raise self._wrong("offer", "a list of the messages that it was given", answer) from None

    def split(self, tokens: int) -> tuple[int, int]:
        """It depends on nothing else, so the protocol is asked once."""
        if tokens not in self._splits:
            match answer := self._protocol.split(tokens):
                case (kept, given) if _is_count(kept, 0) and _is_count(given, 0):
                    self._splits[tokens] = kept, given
                case _:
                    raise self._wrong("split", "two whole numbers of 0 or more", answer)
        return self._splits[tokens]


def _all_are(values: Iterable[Any], kind: type) -> bool:
    return all(issubclass(each, kind) for each in set(map(type, values)))


def _is_count(value: Any, least: int) -> bool:
    return (type(value) is int or isinstance(value, Integral)) and int(value) >= least


class Epidemic(CarryingProtocol, kind="epidemic"):
    """Every node gets a copy of every message."""


class SprayAndWait(CarryingProtocol, kind="spray_and_wait"):
    """A message has a fixed number of copies, and the last ones wait for its destination."""

    copies: Annotated[Integer, Field(ge=1)] = 8  # with the origin's
    binary: bool = True  # a node hands over half of its copies; false has the origin hand out one at a time

    def tokens(self) -> int:
        return self.copies

    def offer(self, node: OwnNode, neighbour: int, messages: list[Copy]) -> list[Copy]:
        return [message for message in messages if message.tokens > 1]

    def split(self, tokens: int) -> tuple[int, int]:
        given = tokens // 2 if self.binary else min(1, tokens - 1)
        return tokens - given, given


class Prophet(CarryingProtocol, kind="prophet"):
    """PRoPHET: a node gets a copy if its past meetings make it likelier to reach the destination."""

    encounter: Fraction = 0.75  # a meeting takes the chance of reaching that node this far towards 1
    transitivity: Fraction = 0.25  # the weight of a neighbour's chances
    ageing: Fraction = 0.98  # chances shrink by this factor in each unit_s
    unit_s: Annotated[Period, Field(ge=1)] = 30.0  # of ageing; neighbours exchange their chances this often

    def start(self, node: OwnNode) -> None:
        node.state.chances, node.state.aged_ns = {}, 0
        node.state.likelier = {}  # by neighbour: the destinations to which it is a better way

    def greet_every_s(self) -> float:
        return self.unit_s

    def _aged(self, node: OwnNode) -> dict[int, float]:
        state, now_ns = node.state, node.now_ns
        factor = self.ageing ** ((now_ns - state.aged_ns) / nanoseconds(self.unit_s))
        chances = {other: chance * factor for other, chance in state.chances.items()}
        state.chances, state.aged_ns = chances, now_ns
        return chances

    def note(self, node: OwnNode) -> Note:
        return dict(heapq.nlargest(MAX_ENTRIES, self._aged(node).items(), key=itemgetter(1)))

    def meet(self, node: OwnNode, neighbour: int, note: Note) -> None:
        chances = self._aged(node)
        direct = chances.get(neighbour, 0.0)
        chances[neighbour] = direct = direct + (1 - direct) * self.encounter
        for other, theirs in note.items():
            if (through := direct * theirs * self.transitivity) > chances.get(other, -1) and other != node.id:
                chances[other] = through
        node.state.likelier[neighbour] = {to for to, theirs in note.items() if theirs > chances.get(to, 1.0)}

    def offer(self, node: OwnNode, neighbour: int, messages: list[Copy]) -> list[Copy]:
        likelier = node.state.likelier.get(neighbour, ())
        return [message for message in messages if message.destination in likelier]
