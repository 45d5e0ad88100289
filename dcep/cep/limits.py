"""How large a query may be, and how much it may ask of its operators."""

from typing import NoReturn

from dcep.errors import InputError

MAX_CHARACTERS = 10_000
MAX_NESTING = 32
MAX_LEVELS = 64
MAX_ARITHMETIC = 64
MAX_COUNT = 1_000_000

MAX_PARTIAL = 1_000_000
MAX_GROUPS = 100_000  # that have state at one time
MAX_MATCHES = 1_000_000  # of all operators together, or one per reading if that is more
MAX_INPUTS = 20_000_000  # of all those matches together
PARTIAL_INPUTS = 8  # as many count for an event that waits in an operator
FILE_MATCHES_PER_READING, FILE_INPUTS = 10, 50_000_000  # outside a run, where a match takes less memory
MAX_TRIES, TRIES_PER_EVENT = 2_000_000, 500  # the two add up

_ADVICE = (
    "Give it a narrower window, as in `within 10s`, or a selection policy such as `select first consume`"
)


class Explosion(InputError):
    """A query was stopped."""


class Limits:
    """What all operators of a run may find together. It guards the simulator, and no node knows of it."""

    def __init__(self, readings: int = 0) -> None:
        self.most_matches, self.most_inputs = max(MAX_MATCHES, readings), MAX_INPUTS
        self.matches = self.inputs = 0

    @classmethod
    def of_file(cls, readings: int) -> "Limits":
        limits = cls(FILE_MATCHES_PER_READING * readings)
        limits.most_inputs = FILE_INPUTS
        return limits

    def __deepcopy__(self, memo: object) -> "Limits":
        return self

    def charge(self, matches: int, inputs: int, culprit: str) -> None:
        self.matches += matches
        self.inputs += inputs
        if self.matches > self.most_matches:
            _stop(f"{culprit}, it finds more than {self.most_matches:,} matches in all")
        if self.inputs > self.most_inputs:
            _stop(f"{culprit}, it puts more than {self.most_inputs:,} events into its matches")


class Budget:
    """Stops an operator that explodes."""

    def __init__(self, operator: object, limits: Limits) -> None:
        self._operator, self._limits = operator, limits
        self._tries = MAX_TRIES  # counts down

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

    def match(self, inputs: int, matches: int = 1) -> None:
        limits = self._limits
        limits.matches += matches
        limits.inputs += inputs
        if limits.matches > limits.most_matches or limits.inputs > limits.most_inputs:
            limits.charge(0, 0, f"with the operator `{self._operator}`")

    def stop(self, what: str, advice: str = _ADVICE) -> NoReturn:
        _stop(f"the operator `{self._operator}` {what}", advice)


def _stop(why: str, advice: str = _ADVICE) -> NoReturn:
    raise Explosion(f"query: it explodes, and was stopped: {why}. {advice}")
