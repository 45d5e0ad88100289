"""A round of `workload=rounds` for a query with plug-ins, found by trying values on the query itself.

The values are then the same in every round and under every seed, as others might not match.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

from dcep.cep.conditions import Constant, walk
from dcep.cep.events import Event
from dcep.cep.limits import Explosion, Limits
from dcep.cep.matchers import matcher_for
from dcep.cep.needs import needs
from dcep.cep.operators import Operator, Role, Tree, atoms, blaming, parts
from dcep.cep.patterns import Atom, Connective
from dcep.cep.reference import Evaluator
from dcep.core.parts import sources_behind
from dcep.core.randomness import Stream
from dcep.core.readings import ATTRIBUTE, PRODUCER, Reading
from dcep.errors import InputError
from dcep.scenario.workloads.base import numbered_readings

ROUND_TRIES, LEAF_TRIES, VALUE_TRIES = 300, 200, 200
MAX_COUNT = 1_000  # of a leaf's readings in a round
CHECKED_ROUNDS = 30
_SCALES = (0.1, 1, 10, 100, 1000)

T = TypeVar("T")


class Turn(NamedTuple):
    step: int
    stream: str
    value: float


Round = list[Turn]  # in order of step, from 0


def present(operator: Operator) -> list[int]:
    """Its children that are not negated."""
    pairs = zip(operator.children, operator.inputs, strict=False)
    return [child for child, input in pairs if input.role is not Role.ABSENT]


def steps_of(tree: Tree, span: int, period_ns: int) -> int:
    """Of a round whose readings take `span`, with a pause in which the windows of aggregates empty."""
    longest_ns = max(atom.aggregate.span_ns or 0 if atom.aggregate else 0 for atom in atoms(tree))
    return max(2, span) + longest_ns // period_ns


def check_groups(tree: Tree, producers_of: Callable[[str], Iterable[int]]) -> None:
    """Raises InputError unless the readings of a round are sure to meet in one group."""

    def streams_of(operator: Operator) -> Iterator[str]:
        if operator.stream:
            yield operator.stream
        for child in present(operator):
            yield from streams_of(tree[child])

    for operator in (each for each in tree if not each.stateless and each.action is not Connective.OR):
        for key in operator.group:
            if key != PRODUCER:
                raise _refusal(f"cannot keep a round's readings in one group of {key!r}")
            first, *others = streams_of(operator)
            for other in (each for each in others if set(producers_of(each)) != set(producers_of(first))):
                raise InputError(
                    f"query: it groups {first} and {other} by producer, so workload=rounds needs the same "
                    "producers for both; give them in scenario.sources"
                )


def searched_round(tree: Tree, period_ns: int, rounds: int) -> Round:
    """A round has one producer, so its values are searched for as if no part grouped by that."""
    tree = tuple(
        replace(each, group=tuple(key for key in each.group if key != PRODUCER)) if each.group else each
        for each in tree
    )
    return _searched(tree, period_ns, rounds, *(source.digest for source in sources_behind(parts(tree))))


@lru_cache(maxsize=256)
def _searched(tree: Tree, period_ns: int, rounds: int, *digests: str) -> Round:
    """The trees are equal if only a constant of a notebook's class has changed, but not its `digests`."""
    for need in (need for need in needs(tree) if need.key != ATTRIBUTE):
        raise _refusal(f"cannot choose the {need.key!r} that would satisfy a query with plug-ins")
    if any(atom.count > MAX_COUNT for atom in atoms(tree)):
        raise _refusal(f"gives a leaf of a query with plug-ins at most {MAX_COUNT:,} readings")
    search = _Search(tree, period_ns)
    for _ in range(ROUND_TRIES):
        found = search.round_of(tree[-1])
        if search.completes(found, 1) and search.completes(found, min(rounds, CHECKED_ROUNDS)):
            return found
    raise search.failure("complete the query once a round")


def _refusal(why: str) -> InputError:
    return InputError(f"workload: rounds {why}; choose another, as in workload=poisson")


class _Search:
    def __init__(self, tree: Tree, period_ns: int) -> None:
        self._tree, self._period_ns, self._random = tree, period_ns, Stream(0, "rounds")
        self._pools: dict[int, list[float]] = {}  # the values that pass each leaf's filter
        # A plug-in need not take every value that is tried. If none will do, this may be why.
        self._error: InputError | None = None
        self._repeats = any(
            each.rules.consumption == "reuse" or "each" in (each.rules.selection, each.rules.repetition)
            for each in tree
        )

    def failure(self, aim: str) -> InputError:
        refusal = _refusal(f"found no readings that {aim}")
        return InputError(f"{self._error}\n{refusal}") if self._error else refusal

    def round_of(self, operator: Operator) -> Round:
        """The turns of a plug-in's two sides end together, or either follows the other."""
        if isinstance(own := operator.action, Atom):
            return [Turn(step, own.stream, value) for step, value in enumerate(self._values(operator, own))]
        parts = [self.round_of(self._tree[child]) for child in present(operator)]
        order = int(own is Connective.THEN) if own.SIGN else self._random.below(3) - 1
        values: dict[tuple[int, str], float] = {}
        end = 0 if order else max(part[-1].step + 1 for part in parts)
        for part in parts[:: order or 1]:
            span = part[-1].step + 1
            end += span if order else 0
            values |= {(end - span + step, stream): value for step, stream, value in part}
        return [Turn(*place, values[place]) for place in sorted(values)]

    def completes(self, found: Round, rounds: int) -> bool:
        """Whether each of so many rounds has one match, or more if the query's policies repeat events."""
        round_ns = steps_of(self._tree, found[-1].step + 1, self._period_ns) * self._period_ns
        readings = numbered_readings(
            (number * round_ns + step * self._period_ns, stream, {ATTRIBUTE: value})
            for number in range(rounds)
            for step, stream, value in found
        )
        try:
            matches = Evaluator(self._tree, Limits()).matches(readings)
            matched = [event.end_ns // round_ns for event in matches]
        except Explosion:
            raise
        except InputError as error:
            self._error = self._error or error
            return False
        return (sorted(set(matched)) if self._repeats else matched) == list(range(rounds))

    def _values(self, leaf: Operator, atom: Atom) -> list[float]:
        """Of readings in a row, of which the last completes the leaf."""
        if leaf.id not in self._pools:
            self._pools[leaf.id] = self._passing(leaf, atom)
        pool, span_ns = self._pools[leaf.id], atom.aggregate.span_ns if atom.aggregate else None
        longest = atom.count if span_ns is None else min(span_ns // self._period_ns + 1, MAX_COUNT)
        for attempt in range(LEAF_TRIES if pool else 0):
            # Long ones cost much, and are seldom needed.
            length = longest if span_ns is None or attempt % 50 == 49 else min(longest, 16)
            few = [self._one_of(pool) for _ in range(self._one_of([1, 2, length]))]
            values = [self._one_of(few) for _ in range(length)]
            if self._random.below(2):
                values = sorted(values, reverse=bool(self._random.below(2)))
            if taken := self._taken(leaf, atom, values):
                return values[:taken]
        raise self.failure(f"satisfy `{atom}`")

    def _passing(self, leaf: Operator, atom: Atom) -> list[float]:
        """Values at and around the numbers in the leaf, and around 0."""
        nodes = walk(atom.condition) if atom.condition else ()
        numbers = [node.value for node in nodes if isinstance(node, Constant)]
        numbers += [atom.aggregate.bound] if atom.aggregate else []
        centres = [0.0, *(float(number) for number in numbers if not isinstance(number, str))]
        passing = []
        for _ in range(VALUE_TRIES):
            offset = self._one_of([0, *_SCALES, *centres]) * self._random.uniform(-2, 2)
            value = round(self._one_of(centres) + offset, self._one_of([0, 12]))
            try:
                with blaming([leaf]):
                    if math.isfinite(value) and atom.passes({ATTRIBUTE: value}):
                        passing.append(value)
            except InputError as error:
                self._error = self._error or error
        return passing

    def _taken(self, leaf: Operator, atom: Atom, values: list[float]) -> int:
        """How many of them the leaf takes to match; 0 if it does not."""
        try:
            with blaming([leaf]):
                matcher = matcher_for(leaf, lambda event, cause: None, Limits())
                for step, value in enumerate(values):
                    reading = Reading(step, step * self._period_ns, atom.stream, step, {ATTRIBUTE: value})
                    if matcher.feed(0, Event.of_reading(reading)):
                        return step + 1
        except InputError as error:
            self._error = self._error or error
        return 0

    def _one_of(self, options: list[T]) -> T:
        return options[self._random.below(len(options))]
