"""Networks that store, carry and forward. Each kind adds a router."""

import heapq
from abc import abstractmethod
from typing import Annotated

from pydantic import Field, field_validator

from dcep.core.settings import Integer, Number, Period, choices
from dcep.core.units import nanoseconds
from dcep.net.dtn.carrier import MAX_ENTRIES
from dcep.net.dtn.store import DROP_RANKS, Note, Router, Store
from dcep.net.network import Network, Topology
from dcep.net.networks.radio import OlsrPart, UnicastPart, WifiPart

Fraction = Annotated[Number, Field(ge=0, le=1)]


class DelayTolerant(OlsrPart, UnicastPart, WifiPart):
    """OLSR runs beneath it, and its HELLOs tell of contacts."""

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

    @abstractmethod
    def router(self, node: int) -> Router: ...

    @property
    def carries(self) -> bool:
        return True

    def build(self, topology: Topology, seed: int, log_beacons: bool = False) -> Network:
        from dcep.net.dtn.layer import BundleLayer, Rules  # imported late: Numba is slow to load

        network = self.radios(topology, seed, log_beacons, self.unicast(), *self.olsr())
        times_ns = nanoseconds(self.lifetime_s), nanoseconds(self.offer_delay_s)
        rules = Rules(self.buffer_bytes, self.drop, *times_ns, self.router)
        network.dtn = BundleLayer(network, network.routing, rules, topology.links.nodes, seed)
        return network


class Epidemic(DelayTolerant, kind="epidemic"):
    """Every node gets a copy of every message."""

    def router(self, node: int) -> Router:
        return Router()


class SprayAndWait(DelayTolerant, kind="spray_and_wait"):
    """A message has a fixed number of copies, and the last ones wait for its destination."""

    copies: Annotated[Integer, Field(ge=1)] = 8  # with the origin's
    binary: bool = True  # a node hands over half of its copies; false has the origin hand out one at a time

    def router(self, node: int) -> Router:
        return _Sprayer(self.copies, self.binary)


class _Sprayer(Router):
    def __init__(self, copies: int, binary: bool) -> None:
        self.tokens = copies
        self._binary = binary

    def worth_offering(self, ids: set[int], store: Store, neighbour: int) -> set[int]:
        return {id for id in ids if store.copies[id].tokens > 1}

    def split(self, tokens: int) -> tuple[int, int]:
        given = tokens // 2 if self._binary else min(1, tokens - 1)
        return tokens - given, given


class Prophet(DelayTolerant, kind="prophet"):
    """PRoPHET: a node gets a copy if its past meetings make it likelier to reach the destination."""

    encounter: Fraction = 0.75  # a meeting takes the chance of reaching that node this far towards 1
    transitivity: Fraction = 0.25  # the weight of a neighbour's chances
    ageing: Fraction = 0.98  # chances shrink by this factor in each unit_s
    unit_s: Annotated[Period, Field(ge=1)] = 30.0  # of ageing; neighbours exchange their chances this often

    def router(self, node: int) -> Router:
        return _Predictor(node, self)


class _Predictor(Router):
    def __init__(self, node: int, model: Prophet) -> None:
        self.greet_every_ns = nanoseconds(model.unit_s)
        self._node = node
        self._model = model
        self._chances: dict[int, float] = {}
        self._aged_ns = 0
        self._likelier: dict[int, set[int]] = {}  # by neighbour: the destinations to which it is a better way

    def _age(self, now_ns: int) -> None:
        factor = self._model.ageing ** ((now_ns - self._aged_ns) / self.greet_every_ns)
        self._chances = {node: chance * factor for node, chance in self._chances.items()}
        self._aged_ns = now_ns

    def note(self, now_ns: int) -> Note:
        self._age(now_ns)
        return dict(heapq.nlargest(MAX_ENTRIES, self._chances.items(), key=lambda entry: entry[1]))

    def meet(self, neighbour: int, note: Note, now_ns: int) -> None:
        self._age(now_ns)
        chances = self._chances
        direct = chances.get(neighbour, 0.0)
        chances[neighbour] = direct = direct + (1 - direct) * self._model.encounter
        for node, theirs in note.items():
            if node != self._node:
                chances[node] = max(chances.get(node, 0.0), direct * theirs * self._model.transitivity)
        self._likelier[neighbour] = {node for node, theirs in note.items() if theirs > chances.get(node, 1.0)}

    def worth_offering(self, ids: set[int], store: Store, neighbour: int) -> set[int]:
        likelier = self._likelier.get(neighbour, ())
        return {id for id in ids if store.copies[id].bundle.destination in likelier}
