"""Every partner that fits, and every combination of repetitions."""

from collections.abc import Callable, Iterable, Reversible
from itertools import combinations

from dcep.cep.events import Event
from dcep.cep.policies import Match


def partners(waiting: Reversible[Event], fits: Callable[[Event], bool]) -> Iterable[Event]:
    return filter(fits, waiting)


def runs(events: Match) -> Iterable[Match]:
    return (run for length in range(1, len(events) + 1) for run in combinations(events, length))
