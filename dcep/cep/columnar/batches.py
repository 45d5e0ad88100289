"""Events as columns. Their readings are listed only at the end, so a long window costs no more."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from dcep.cep.columnar.readings import NONE, Columns, Integers, Named
from dcep.core.units import NEVER


class Batch(NamedTuple):
    start_ns: Integers
    end_ns: Integers
    sizes: Integers  # how many readings each has, with those twice that two leaves took
    last: Integers  # the reading that completed each
    named: Named
    # Given some events and a tag for each: the ids of their readings, each added to its tag.
    ids: Callable[[Integers, Integers], Iterator[Integers]]

    @property
    def length(self) -> int:
        return len(self.end_ns)

    @property
    def is_instant(self) -> bool:
        return bool((self.start_ns == self.end_ns).all())

    def take(self, chosen: Integers) -> "Batch":
        start_ns, end_ns, sizes, last, named, ids = self
        return Batch(
            *(start_ns[chosen], end_ns[chosen], sizes[chosen], last[chosen]),
            {name: readings[chosen] for name, readings in named.items()},
            lambda at, tags: ids(chosen[at], tags),
        )


def of_readings(columns: Columns, readings: Integers, names: tuple[str, ...]) -> Batch:
    time_ns, named = columns.time_ns[readings], dict.fromkeys(names, readings)
    sizes = np.ones(len(readings), np.int64)
    return Batch(
        time_ns, time_ns, sizes, readings, named, lambda at, tags: iter([tags + columns.ids[readings[at]]])
    )


def spread(starts: Integers, stops: Integers) -> Integers:
    """Those ranges, one after the other."""
    counts = stops - starts
    return np.repeat(stops - np.cumsum(counts), counts) + np.arange(counts.sum())


def runs(events: Batch, starts: Integers, stops: Integers) -> Batch:
    """Each is a slice of events without duration. An empty one is good only as the first part of `joined`."""
    lengths, sizes, inner = stops - starts, np.append(0, np.cumsum(events.sizes)), events.ids

    def ids(at: Integers, tags: Integers) -> Iterator[Integers]:
        return inner(spread(starts[at], stops[at]), np.repeat(tags, lengths[at]))

    time_ns, lasts = np.append(events.end_ns, NEVER), np.where(lengths, stops - 1, -1)
    return Batch(
        *(time_ns[np.where(lengths, starts, -1)], time_ns[lasts], sizes[stops] - sizes[starts]),
        np.append(events.last, NONE)[lasts],
        {name: np.append(own, NONE)[lasts] for name, own in events.named.items()},
        ids,
    )


def joined(first: Batch, second: Batch) -> Batch:
    """Event by event. The second completes the match."""
    named, one, other = {**first.named, **second.named}, first.ids, second.ids
    for name in first.named.keys() & second.named.keys():
        named[name] = np.maximum(first.named[name], second.named[name])  # either may be NONE
    return Batch(
        *(
            np.minimum(first.start_ns, second.start_ns),
            second.end_ns,
            first.sizes + second.sizes,
            second.last,
        ),
        named,
        lambda at, tags: chain(one(at, tags), other(at, tags)),
    )


def merged(left: Batch, right: Batch) -> tuple[Batch, Integers]:
    """In order of time, the left first on a tie. With their indices among the left and then the right."""
    count, one, other = left.length, left.ids, right.ids

    def ids(at: Integers, tags: Integers) -> Iterator[Integers]:
        lefts, rights = np.flatnonzero(at < count), np.flatnonzero(at >= count)
        return chain(one(at[lefts], tags[lefts]), other(at[rights] - count, tags[rights]))

    named = {
        name: np.concatenate([side.named.get(name, np.full(side.length, NONE)) for side in (left, right)])
        for name in {*left.named, *right.named}
    }
    start_ns, end_ns, sizes, last = map(np.concatenate, zip(left[:4], right[:4], strict=True))
    order = np.argsort(end_ns, kind="stable")
    return Batch(start_ns, end_ns, sizes, last, named, ids).take(order), order
