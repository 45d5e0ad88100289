"""The newest partner that fits, and all repetitions."""

from collections.abc import Callable, Iterable, Reversible
from itertools import islice

from dcep.cep.events import Event
from dcep.cep.policies import Match


def partners(waiting: Reversible[Event], fits: Callable[[Event], bool]) -> Iterable[Event]:
    return islice(filter(fits, reversed(waiting)), 1)


def runs(events: Match) -> Iterable[Match]:
    return [events]
