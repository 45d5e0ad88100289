"""PRoPHET: a node gets a copy if its past meetings make it likelier to reach the destination."""

import heapq
from typing import Annotated

from pydantic import Field

from dcep.core.settings import Number, Period
from dcep.core.units import nanoseconds
from dcep.net.dtn.frames import MAX_ENTRIES
from dcep.net.dtn.router import Note, Router
from dcep.net.dtn.store import Store
from dcep.net.networks._carrying import Carrying

Fraction = Annotated[Number, Field(ge=0, le=1)]


class Prophet(Carrying, kind="prophet"):
    encounter: Fraction = 0.75
    transitivity: Fraction = 0.25
    ageing: Fraction = 0.98
    unit_s: Annotated[Period, Field(ge=1)] = 30.0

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
