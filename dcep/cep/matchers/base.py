"""What all matchers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, islice, product
from operator import attrgetter
from typing import Any

from dcep.cep.conditions import Comparison, Condition, Scope, Term, attributes_in, owners
from dcep.cep.events import DiscardCause, Event, Named, Taped, named_in
from dcep.cep.limits import Budget
from dcep.cep.operators import Operator
from dcep.cep.policies import CONSUMPTIONS, SELECTIONS, Match
from dcep.core.readings import Reading
from dcep.core.units import NEVER

_READING = attrgetter("reading")
_READINGS_PER_TRY = 32  # to look through them is quicker than to test them

Discard = Callable[[Event, DiscardCause], None]


class Matcher(ABC):
    joins = False  # whether its events wait for partners; only those can be shed

    def __init__(self, operator: Operator, discard: Discard, budget: Budget) -> None:
        self.operator = operator
        self.window_ns = operator.rules.window_ns
        self.discard = discard
        self.budget = budget
        self.selection = SELECTIONS[operator.rules.selection]
        self.consumes = CONSUMPTIONS[operator.rules.consumption]
        self._passes_names = any(input.names for input in operator.inputs)
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Sets up its state."""

    @abstractmethod
    def feed(self, side: int, event: Event) -> list[Match]: ...

    def expire(self, time_ns: int) -> None:  # noqa: B027
        """Frees what no event of this time or later can match."""

    def settles(self, side: int, event: Event) -> bool:
        """Whether it may take an input's next event now, though earlier ones of others may be missing."""
        return False

    def waits(self, side: int) -> bool:
        """Whether any event of that input waits for a partner."""
        return any(own == side for own, _ in self.partial())

    def due_ns(self) -> int:
        """The first time at which some of its state is of no more use: an event, or else a memory."""
        return NEVER

    def is_blank(self, time_ns: int) -> bool:
        """Whether a new matcher would do the same from that time on."""
        return not self.partial_count() and not time_ns < self.due_ns() < NEVER

    def shed(self, side: int, event: Event) -> None:
        """Gives up one of its partial matches, if it `joins`."""
        raise NotImplementedError

    def partial(self) -> Iterator[tuple[int, Event]]:
        """The events that wait for the rest of a match, with their sides."""
        return iter(())

    def partial_count(self) -> int:
        return 0

    def copy(self) -> "Matcher":
        shared = self.operator, self.operator.action, self.discard
        return deepcopy(self, {id(each): each for each in shared})

    def derive(self, id: int, match: Match) -> Event:
        operator, start_ns = self.operator, match[0].start_ns
        for input in match:
            if input.start_ns < start_ns:
                start_ns = input.start_ns
        event = Event(id, start_ns, match[-1].end_ns, None, match, operator.signature)
        if operator.names:
            event.named = dict.fromkeys(operator.names, tuple(map(_READING, match)))
        elif self._passes_names:
            event.named = named_in(*match)
        return event


class Test:
    """Conditions of `where`. Each must hold for every combination of the readings that it names."""

    def __init__(self, conditions: Iterable[Condition], budget: Budget) -> None:
        self._parts = [(condition, _sieves(condition)) for condition in conditions]
        self._budget = budget

    def __call__(self, *events: Event) -> bool:
        if not self._parts:
            return True
        named = named_in(*events)
        scope = {name: readings[0].attributes for name, readings in named.items() if len(readings) == 1}
        for condition, sieves in self._parts:
            if not all(
                map(condition.holds, [scope] if len(scope) == len(named) else self._scopes(named, sieves))
            ):
                return False
        return True

    def _scopes(self, named: Named, sieves: dict[str, "_Sieve"]) -> Iterator[Scope]:
        names = [name for name in sieves if name in named]  # an alternative of | may lack one
        yield {name: named[name][0].attributes for name in names}  # at which most tests that fail do
        looked_at = [
            [*chain.from_iterable(own.summaries(sieves[name]))] if type(own := named[name]) is Taped else own
            for name in names
        ]
        self._budget.try_many(1 + sum(map(len, looked_at)) // _READINGS_PER_TRY)
        sifted = (sieves[name](own) for name, own in zip(names, looked_at, strict=True))
        for readings in islice(product(*sifted), 1, None):
            yield {name: each.attributes for name, each in zip(names, readings, strict=True)}
            self._budget.try_one()


@dataclass(frozen=True)
class _Sieve:
    """Keeps a name's first reading, and enough that a condition holds for all if it does for those."""

    keys: tuple[str, ...]  # that the condition asks for
    name: str
    term: Term | None  # all that it asks of the name, if only the extremes of that matter

    def __call__(self, readings: Sequence[Reading]) -> Sequence[Reading]:
        different = {tuple(map(each.attributes.get, self.keys)): each for each in readings}
        if self.term is None or len(different) <= 5:
            return [*different.values()]
        by_value: dict[Any, Reading] = {
            self.term.of({self.name: r.attributes}): r for r in different.values()
        }
        others = [each for each in by_value if each is None or isinstance(each, str) or each != each]
        numbers = by_value.keys() - others
        deciding = [*others[:2], min(numbers), max(numbers)] if numbers else others[:2]
        return [readings[0], *(by_value[each] for each in deciding)]


def _sieves(condition: Condition) -> dict[str, _Sieve]:
    sieves = {}
    for name in dict.fromkeys(str(each.owner) for each in attributes_in(condition)):
        keys, term = tuple(each.key for each in attributes_in(condition) if each.owner == name), None
        if isinstance(condition, Comparison) and condition.comparator != "!=":
            sides = [part for part in condition.parts if name in owners(part)]
            term = sides[0] if len(sides) == 1 and owners(sides[0]) == {name} else None
        sieves[name] = _Sieve(keys, name, term)
    return sieves
