"""Who takes which partner. Those that might fit a new event are a slice of the ones that wait."""

from array import array
from collections.abc import Callable
from itertools import count, repeat
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from dcep.cep.columnar.batches import spread
from dcep.cep.columnar.readings import Flags, Floats, Integers, Unsuited, by_key, inverse
from dcep.cep.limits import MAX_TRIES, TRIES_PER_EVENT, Budget
from dcep.cep.operators import Rules

# What was used up lengthens a search, so long slices are rid of it after ROUND times their root of searches.
SHORT, ROUND = 4096, 24


class Fits(NamedTuple):
    """A test of an old event and a new one. It is given their numbers here, or else their indices."""

    test: Callable[[Any, Any], bool]
    numbers: tuple[Floats, Floats] | None = None

    def of_indices(self) -> Callable[[int, int], bool]:
        if not self.numbers:
            return self.test
        test, (old, new) = self.test, (each.data for each in self.numbers)
        return lambda one, other: test(old[one], new[other])


class Queues:
    """Events by key, and then in their order. A place counts through all queues."""

    def __init__(self, keys: Integers) -> None:
        self.order = by_key(keys)  # the event at each place
        self.keys = keys[self.order]
        self._places = self.keys << 32 | self.order

    def first(self, keys: Integers, events: Integers) -> Integers:
        """In each key's queue, the place of that event or of the next; or else the queue's end."""
        if not self.keys[-1:].any() and not keys.any():
            return events
        return np.searchsorted(self._places, keys << 32 | events)

    def peaks(self, marks: Integers) -> Integers:
        """At each place: its key in the upper half, and its queue's greatest mark so far in the lower."""
        return np.maximum.accumulate(self.keys << 32 | marks[self.order])


class Search(NamedTuple):
    """Each new event looks for old ones of its key, from the index `since` and before the index `before`."""

    old_keys: Integers
    new_keys: Integers
    since: Integers | None
    before: Integers
    lives: Integers  # an old one is of use to the new ones before this index
    fits: Fits | None = None
    mutual: bool = False  # whether old and new are the same events, with their sides in a key's last bit

    def pairs(self, rules: Rules, budget: Budget) -> tuple[Integers, Integers]:
        """The old and the new event of each match, in the order of the new."""
        queues, new = Queues(self.old_keys), by_key(self.new_keys >> self.mutual)
        keys, lives, peaks = self.new_keys[new], self.lives[queues.order], queues.peaks(self.lives)
        lows, highs = np.searchsorted(peaks, keys << 32 | new, "right"), queues.first(keys, self.before[new])
        if self.since is not None:
            lows = np.maximum(lows, queues.first(keys, self.since[new]))
        hopeful = np.flatnonzero(lows < highs)
        new, lows, highs = new[hopeful], lows[hopeful], highs[hopeful]
        all_fit = not self.fits and (peaks & (2**32 - 1) == lives).all()  # none dies before an older one
        if all_fit and (taken := _at_once(rules, lows, highs, self.mutual)):
            counts = taken[1] - taken[0]
            budget.match(2 * int(counts.sum()), int(counts.sum()))
            old, new = queues.order[spread(*taken)], np.repeat(new, counts)
        else:
            own = [inverse(queues.order)[new]] if self.mutual else []
            old, new = _Scan(rules, budget, self.fits).pairs(queues.order, lives, new, lows, highs, *own)
        order = np.argsort(new, kind="stable")
        return old[order], new[order]


def _at_once(rules: Rules, lows: Integers, highs: Integers, mutual: bool) -> tuple[Integers, Integers] | None:
    """The part that each takes of its slice, in which all fit. None if that must be found one by one."""
    if rules.consumption == "reuse":
        parts = {"first": (lows, lows + 1), "last": (highs - 1, highs), "each": (lows, highs)}
        return parts.get(rules.selection)
    if mutual or (np.diff(lows) < 0).any() or (np.diff(highs) < 0).any():
        return None
    if rules.selection == "each":
        stops = highs
    elif rules.selection == "first":  # stop = min(max(the stop before, low) + 1, high)
        turns = np.arange(len(lows))
        stops = _clamped(lows - turns, highs - turns - 1) + turns + 1
    else:
        return None
    return np.maximum(lows, np.append(0, stops)[:-1]), stops


def _clamped(lows: Integers, highs: Integers) -> Integers:
    """A number that starts low, after it was forced between each pair of bounds in turn.

    Two such steps are one, so every other result is that of a problem of half the size.
    """
    results = lows.copy()
    if (length := len(lows)) > 1:
        results[1::2] = _clamped(
            *(each[: length - 1 : 2].clip(lows[1::2], highs[1::2]) for each in (lows, highs))
        )
        results[2::2] = results[1 : length - 1 : 2].clip(lows[2::2], highs[2::2])
    return results


class _Scan:
    """One by one. A byte says whether an old event is free, which is quick to look for."""

    def __init__(self, rules: Rules, budget: Budget, fits: Fits | None) -> None:
        self._rules, self._budget, self._fits = rules, budget, fits
        self._allowances, self._tries = count(MAX_TRIES, TRIES_PER_EVENT), 0
        self._old, self._new = array("q"), array("q")

    def pairs(
        self, old: Integers, lives: Integers, new: Integers, *places: Integers
    ) -> tuple[Integers, Integers]:
        """`places` are the ends of each new event's slice, and where it stands among the old, if it does."""
        free = np.ones(len(old), np.bool_)
        widest = int((places[1] - places[0]).max(initial=0))
        size = len(new) + 1 if widest < SHORT else ROUND * isqrt(widest)
        for start in range(0, len(new), size):
            own = [each[start : start + size] for each in places]
            low, high = min(map(np.min, own)), max(map(np.max, own)) + 1
            left = low + np.flatnonzero(free[low:high])
            own = [each - low if free[low:high].all() else np.searchsorted(left, each) for each in own]
            free[left] = self._round(old[left], lives[left], new[start : start + size], *own)
        if self._rules.selection != "each":  # which was counted as it went
            self._budget.match(2 * len(self._new), len(self._new))
        return np.frombuffer(self._old, np.int64), np.frombuffer(self._new, np.int64)

    def _round(self, old: Integers, lives: Integers, new: Integers, *places: Integers) -> Flags:
        """Which old events stay free."""
        free = bytearray([True]) * (len(old) + 1)  # the last is for the new ones that are not among them
        backwards, takes_one = self._rules.selection == "last", self._rules.selection != "each"
        stays, find = self._rules.consumption == "reuse", free.rfind if backwards else free.find
        fits, numbers = self._fits or (None, None)
        theirs, mine = (each.data for each in ((numbers[0][old], numbers[1][new]) if numbers else (old, new)))
        olds, ends, tries = old.data, lives.data, self._tries
        lows, highs, owns, *_ = *(each.data for each in places), repeat(-1)
        turns = zip(new.data, mine, lows, highs, owns, self._allowances, strict=False)
        for event, number, low, high, own, allowed in turns:
            at = find(1, low, high)
            while at >= 0:
                if ends[at] <= event:
                    free[at] = False
                elif fits is None or fits(theirs[at], number):
                    free[at] = free[own] = stays
                    self._old.append(olds[at])
                    self._new.append(event)
                    if takes_one:
                        break
                    self._budget.match(2)
                elif (tries := tries + 1) > allowed:
                    raise Unsuited  # the matchers know whether it explodes
                at = find(1, low, at) if backwards else find(1, at + 1, high)
        self._tries = tries
        return np.frombuffer(free, np.bool_)[:-1]
