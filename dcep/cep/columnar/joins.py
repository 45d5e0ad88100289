"""The connectives. Equalities and groups become keys, and negations shorten the slices that are searched."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from dcep.cep.columnar.batches import Batch, joined, merged, runs
from dcep.cep.columnar.estimates import estimating
from dcep.cep.columnar.readings import Columns, Integers, Unsuited, distinct, inverse, key_of
from dcep.cep.columnar.search import Fits, Queues, Search
from dcep.cep.conditions import COMPARATORS, Comparison, Condition, Term, owners
from dcep.cep.connectives import ROUNDING_M
from dcep.cep.limits import Budget
from dcep.cep.operators import Operator, Role
from dcep.cep.patterns import Connective
from dcep.core.readings import RADIUS, X, Y
from dcep.core.units import NEVER

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class _Link(NamedTuple):
    """A comparison between two inputs."""

    comparator: str
    terms: dict[int, Term]  # by side, the lesser first


def combined(operator: Operator, inputs: list[Batch], columns: Columns, budget: Budget) -> Batch:
    if operator.action is Connective.OR:
        return _either(operator, merged(*inputs)[0], columns)
    join = _Join(operator, inputs, columns, budget)
    if operator.action is not Connective.THEN:
        return join.in_any_order()
    return join.repeating() if Role.REPEATED in join.roles else join.in_sequence()


def _either(operator: Operator, events: Batch, columns: Columns) -> Batch:
    for condition in operator.conditions:
        events = events.take(np.flatnonzero(columns.holds(condition, events.named)))
    queues = Queues(columns.keys(operator.group, events.last))
    fires = (np.diff(queues.keys, prepend=-1) > 0) | (np.diff(events.end_ns[queues.order], prepend=-1) != 0)
    return events.take(np.sort(queues.order[fires], kind="stable"))


def _link(condition: Condition, operator: Operator) -> _Link | None:
    if not isinstance(condition, Comparison):
        return None
    terms = {}
    for term in condition.parts:
        names = owners(term)
        if len(sides := [side for side, input in enumerate(operator.inputs) if input.names & names]) != 1:
            return None
        terms[sides[0]] = term
    if list(terms) == sorted(terms):
        return _Link(condition.comparator, terms)
    return _Link(_MIRRORED.get(condition.comparator, condition.comparator), dict(reversed(terms.items())))


class _Join:
    def __init__(self, operator: Operator, inputs: list[Batch], columns: Columns, budget: Budget) -> None:
        self._operator, self._inputs, self._columns, self._budget = operator, inputs, columns, budget
        self._rules, self._last = operator.rules, len(inputs) - 1
        self.roles = [input.role for input in operator.inputs]
        links = {each: _link(each, operator) for each in operator.conditions}
        self._links = [link for link in links.values() if link]
        self._others = [each for each, link in links.items() if not link]
        ends = operator.inputs[0].names | operator.inputs[-1].names
        if any(Role.REPEATED in self.roles or not owners(each) <= ends for each in self._others):
            raise Unsuited

    def in_any_order(self) -> Batch:
        (left, right), (left_keys, right_keys) = self._inputs, self._keys(self._links, 0, 1)
        events, order = merged(left, right)
        fits = self._fits(self._links)
        if (self._rules.selection, self._rules.consumption) == ("first", "consume"):
            # Both sides prefer the oldest, so the same pairs form if one side chooses, even from its future.
            before = np.searchsorted(left.end_ns, right.start_ns + self._rules.window_ns, "right")
            search = Search(left_keys, right_keys, None, before, self._lives(left, right), fits)
            lefts, rights = search.pairs(self._rules, self._budget)
            places = inverse(order)
            pairs = places[lefts], places[rights + left.length]
            old, new = np.minimum(*pairs), np.maximum(*pairs)
            turns = np.argsort(new, kind="stable")
            return joined(events.take(old[turns]), events.take(new[turns]))
        keys, turns = np.concatenate([left_keys << 1, right_keys << 1 | 1])[order], np.arange(events.length)
        fits = fits and _either_way(fits, order, left.length)
        search = Search(keys, keys ^ 1, None, turns, self._lives(events, events), fits, mutual=True)
        return joined(*map(events.take, search.pairs(self._rules, self._budget)))

    def in_sequence(self) -> Batch:
        openers, closers = self._inputs[0], self._inputs[-1]
        links = [each for each in self._links if list(each.terms) == [0, self._last]]
        lives, since = self._lives(openers, closers), None
        for side in range(1, self._last):
            own = [each for each in self._links if side in each.terms]
            if any(each.comparator != "==" for each in own):
                raise Unsuited
            if all(self._last in each.terms for each in own):
                since = np.maximum(0 if since is None else since, self._first_not_negated(own, side))
            elif all(0 in each.terms for each in own) and closers.is_instant:
                negated_ns = self._negated_ns(own, side)
                lives = np.minimum(lives, np.searchsorted(closers.end_ns, negated_ns, "right"))
            else:
                raise Unsuited
        before = np.searchsorted(openers.end_ns, closers.start_ns)
        old_keys, new_keys = self._keys(links, 0, self._last)
        search = Search(old_keys, new_keys, since, before, lives, self._fits(links))
        old, new = search.pairs(self._rules, self._budget)
        return joined(openers.take(old), closers.take(new))

    def _negations(self, keys: Integers, side: int) -> tuple[Queues, Integers]:
        """That side's queues. Their peaks count the openers that ended before an event started."""
        queues = Queues(keys)
        return queues, queues.peaks(np.searchsorted(self._inputs[0].end_ns, self._inputs[side].start_ns))

    def _first_not_negated(self, links: Sequence[_Link], side: int) -> Integers:
        """For each closer, the index of an opener."""
        own_keys, keys = self._keys(links, side, self._last)
        queues, peaks = self._negations(own_keys, side)
        stops = queues.first(keys, np.searchsorted(self._inputs[side].end_ns, self._inputs[-1].start_ns))
        latest: Integers = np.append(0, peaks)[stops]
        return (latest - (keys << 32)).clip(0)

    def _negated_ns(self, links: Sequence[_Link], side: int) -> Integers:
        """For each opener, the end of the first event that negates it."""
        keys, own_keys = self._keys(links, 0, side)
        queues, peaks = self._negations(own_keys, side)
        at = np.searchsorted(peaks, keys << 32 | np.arange(len(keys)), "right")
        end_ns = np.append(self._inputs[side].end_ns[queues.order], NEVER)
        return np.where(np.append(queues.keys, -1)[at] == keys, end_ns[at], NEVER)

    def repeating(self) -> Batch:
        """What is repeated in a match is a slice of its key's queue, which ends where the closer starts."""
        rules, side, closers = self._rules, self.roles.index(Role.REPEATED), self._inputs[-1]
        repeated, consumes, closes = self._inputs[side], rules.consumption == "consume", side == self._last
        if (
            Role.ABSENT in self.roles
            or rules.repetition == "each"
            or not (repeated.is_instant and closers.is_instant)
        ):
            raise Unsuited
        *_, keys = all_keys = self._keys(self._chained(), *range(len(self._inputs)))
        queues = Queues(all_keys[side])
        stops = queues.first(keys, np.searchsorted(repeated.end_ns, closers.start_ns))
        repeats, new = repeated.take(queues.order), np.arange(closers.length)
        if side:
            openers, before_ns = self._inputs[0], closers.start_ns
            if not closes:  # then an opener needs a repetition after it: the last, if any
                has_one = np.append(-1, queues.keys)[stops] == keys
                if consumes:
                    if rules.selection != "first":
                        raise Unsuited
                    firsts = np.flatnonzero(has_one)  # a later closer would find the same repetitions used
                    has_one = np.isin(new, firsts[distinct(stops[firsts])[0]])
                before_ns = np.where(has_one, np.append(0, repeats.end_ns)[stops], -NEVER)
            before, lives = np.searchsorted(openers.end_ns, before_ns), self._lives(openers, closers)
            old, new = Search(all_keys[0], keys, None, before, lives).pairs(rules, self._budget)
            since_ns = openers.end_ns[old] + 1
        else:
            since_ns = closers.end_ns - rules.window_ns
        starts, stops = queues.first(keys[new], np.searchsorted(repeated.end_ns, since_ns)), stops[new]
        if consumes and closes:  # each has had its own match
            starts = stops
        elif consumes:
            order = Queues(keys[new]).order
            starts[order[1:]] = np.maximum(starts[order[1:]], stops[order[:-1]])
        found = joined(runs(repeats, starts, stops), closers.take(new))
        if side:
            self._budget.match(int((stops - starts).sum()), 0)
            return joined(openers.take(old), found)
        found = found if closes else found.take(np.flatnonzero(starts < stops))
        self._budget.match(int((stops - starts).sum()) + found.length, found.length)
        return found

    def _chained(self) -> list[_Link]:
        """Its equalities, joined into links that each have one term of every input."""
        chains: list[set[tuple[int, Term]]] = []
        for comparator, terms in self._links:
            if comparator != "==":
                raise Unsuited
            touched = [each for each in chains if not each.isdisjoint(terms.items())]
            chains = [each for each in chains if each not in touched] + [set(terms.items()).union(*touched)]
        if any(not len(each) == len(dict(each)) == len(self._inputs) for each in chains):
            raise Unsuited
        return [_Link("==", dict(each)) for each in chains]

    def _lives(self, old: Batch, new: Batch) -> Integers:
        return np.searchsorted(new.end_ns, old.start_ns + self._rules.window_ns, "right")

    def _keys(self, links: Sequence[_Link], *sides: int) -> list[Integers]:
        """For each side. Only events with the same key may match."""
        columns, inputs = self._columns, [self._inputs[side] for side in sides]
        codes = [
            np.concatenate([columns.codes(key)[each.last] for each in inputs]) for key in self._operator.group
        ]
        for terms in (each.terms for each in links if each.comparator == "=="):
            own = [columns.identities(terms[side], self._inputs[side].named) for side in sides]
            # What is missing equals nothing, so each side has a code of its own for that.
            codes.append(np.concatenate([np.where(each, each + len(own), at) for at, each in enumerate(own)]))
        ends = np.cumsum([each.length for each in inputs])
        return np.split(key_of(codes, ends[-1]), ends[:-1])

    def _fits(self, links: Sequence[_Link]) -> Fits | None:
        """What keys do not say of an event of the first input and one of the last. Nothing holds of NaN."""
        columns, tests = self._columns, []
        for comparator, terms in links:
            sides = [(term, self._inputs[side].named) for side, term in terms.items()]
            if comparator == "!=":
                left, right = (np.where(own := columns.identities(*each), own, np.nan) for each in sides)
                tests.append(Fits(_differ, (left, right)))
            elif comparator != "==":
                left, right = (columns.sizes(*each) for each in sides)
                tests.append(Fits(COMPARATORS[comparator], (left, right)))
        old, new = self._inputs[0].named, self._inputs[-1].named
        tests += (Fits(estimating(each, columns, old, new)) for each in self._others)
        if self._operator.action is Connective.OVERLAP:
            tests.append(_overlapping(columns, *self._inputs))
        return reduce(_both, tests) if tests else None


def _differ(one: float, other: float) -> bool:
    return one < other or one > other


def _overlapping(columns: Columns, *sides: Batch) -> Fits:
    if any(each.sizes.max(initial=0) > 1 for each in sides):
        raise Unsuited
    discs = columns.numbers(X), columns.numbers(Y), np.nan_to_num(columns.numbers(RADIUS))
    (x, y, radius), (x2, y2, radius2) = ([own[each.last].data for own in discs] for each in sides)
    return Fits(lambda a, b: math.hypot(x[a] - x2[b], y[a] - y2[b]) <= radius[a] + radius2[b] + ROUNDING_M)


def _both(one: Fits, other: Fits) -> Fits:
    first, second = one.of_indices(), other.of_indices()
    return Fits(lambda a, b: first(a, b) and second(a, b))


def _either_way(fits: Fits, order: Integers, lefts: int) -> Fits:
    """For the events that `merged` gives."""
    at, test = order.data, fits.of_indices()
    return Fits(lambda a, b: test(at[a], at[b] - lefts) if at[a] < lefts else test(at[b], at[a] - lefts))
