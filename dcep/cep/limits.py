"""How large a query may be, and how much it may ask of an operator."""

from typing import NoReturn

from dcep.errors import InputError

MAX_CHARACTERS = 10_000
MAX_NESTING = 32
MAX_LEVELS = 64
MAX_ARITHMETIC = 64
MAX_COUNT = 1_000_000

MAX_PARTIAL = 1_000_000
MAX_GROUPS = 100_000  # that have state at one time
MAX_MATCHES, MATCHES_PER_READING = 1_000_000, 10  # whichever is more
MAX_INPUTS = 50_000_000  # of all its matches together
MAX_TRIES, TRIES_PER_EVENT = 2_000_000, 500  # the two add up

_ADVICE = (
    "Give it a narrower window, as in `within 10s`, or a selection policy such as `select first consume`"
)


class Explosion(InputError):
    """A query was stopped."""


class Budget:
    """Stops a query that explodes. It guards the simulator, and is no part of a node's behaviour."""

    def __init__(self, operator: object, readings: int) -> None:
        self._operator = operator
        self._tries = MAX_TRIES  # these count down
        self._most_matches = self._matches = max(MAX_MATCHES, MATCHES_PER_READING * readings)
        self._inputs = MAX_INPUTS

    def earn(self) -> None:
        """The operator takes an event."""
        self._tries += TRIES_PER_EVENT

    def try_one(self) -> None:
        self._tries -= 1
        if self._tries < 0:
            self.stop(f"compares each event with more than {TRIES_PER_EVENT} partial matches")

    def try_many(self, count: int) -> None:
        self._tries -= count - 1
        self.try_one()

    def match(self, inputs: int) -> None:
        self._matches -= 1
        self._inputs -= inputs
        if self._matches < 0:
            self.stop(f"finds more than {self._most_matches:,} matches")
        if self._inputs < 0:
            self.stop(f"puts more than {MAX_INPUTS:,} events into its matches")

    def stop(self, what: str, advice: str = _ADVICE) -> NoReturn:
        raise Explosion(
            f"query: it explodes, and was stopped: the operator `{self._operator}` {what}. {advice}"
        )
