"""Selection, consumption and load-shedding policies. A new one is an entry in its table, under its name."""

from collections.abc import Callable, Iterable, Reversible, Sequence
from itertools import combinations, islice
from typing import NamedTuple, Protocol

from dcep.cep.events import Event
from dcep.core.randomness import Stream

Match = Sequence[Event]


class Selection(NamedTuple):
    # Given the waiting events in order of event time, and a test of which fit: a new event's partners.
    partners: Callable[[Reversible[Event], Callable[[Event], bool]], Iterable[Event]]
    # What `+` takes of the one or more events that fit; by default, all of them at once.
    runs: Callable[[Match], Iterable[Match]] = lambda events: [events]


def _every_combination(events: Match) -> Iterable[Match]:
    return (run for length in range(1, len(events) + 1) for run in combinations(events, length))


SELECTIONS = {
    "each": Selection(lambda waiting, fits: filter(fits, waiting), _every_combination),
    "first": Selection(lambda waiting, fits: islice(filter(fits, waiting), 1)),
    "last": Selection(lambda waiting, fits: islice(filter(fits, reversed(waiting)), 1)),
}

# Whether a match's event at that index is barred from later matches.
CONSUMPTIONS: dict[str, Callable[[Match, int], bool]] = {
    "consume": lambda match, index: True,
    "reuse": lambda match, index: False,
}


class Sheddable(Protocol):
    @property
    def event(self) -> Event: ...

    def chance(self) -> float:
        """Its node's estimate that it will be part of a match."""


def _least_likely(candidates: Sequence[Sheddable], random: Stream) -> int:
    """Of equals, the one that has waited longest."""
    chances = [candidate.chance() for candidate in candidates]
    return chances.index(min(chances))


# The index of the event that a node drops when it has no room. Candidates are in order of arrival.
SHEDDINGS: dict[str, Callable[[Sequence[Sheddable], Stream], int]] = {
    "least_likely": _least_likely,
    "newest": lambda candidates, random: len(candidates) - 1,
    "oldest": lambda candidates, random: 0,
    "random": lambda candidates, random: random.below(len(candidates)),
}
