"""Filters, blocks and aggregates. A block or a window is a slice of its group's readings."""

import numpy as np

from dcep.cep.columnar.batches import Batch, of_readings, runs
from dcep.cep.columnar.readings import Columns, Flags, Floats, Integers, Unsuited
from dcep.cep.columnar.search import Queues
from dcep.cep.conditions import COMPARATORS
from dcep.cep.limits import Budget
from dcep.cep.operators import Operator
from dcep.cep.patterns import Aggregation, Atom
from dcep.core.ids import LONG


def leaf(operator: Operator, columns: Columns, budget: Budget) -> Batch:
    atom = operator.action
    assert isinstance(atom, Atom)
    over, stream = atom.aggregate, columns.streams[atom.stream]
    readings = np.arange(stream.start, stream.stop)
    for key in operator.group:
        readings = readings[columns.codes(key)[readings] > 0]
    if over and over.key:
        has = columns.codes(over.key) > 0 if over.function.counts else ~np.isnan(columns.numbers(over.key))
        readings = readings[has[readings]]
    if atom.condition and (over or atom.count == 1):
        readings = readings[columns.holds(atom.condition, {None: readings})]
    if not over and atom.count == 1:
        return of_readings(columns, readings, operator.names)

    queues = Queues(columns.keys(operator.group, readings))
    time_ns, events = columns.time_ns[readings], of_readings(columns, readings[queues.order], operator.names)
    stops = np.arange(events.length) + 1
    if over and over.span_ns is not None:
        starts = queues.first(queues.keys, np.searchsorted(time_ns, events.end_ns - over.span_ns))
    else:
        starts = stops - atom.count
        stops = stops[(starts >= 0) & (queues.keys[starts.clip(0)] == queues.keys)]
        starts = stops - atom.count
    fires = events.end_ns[stops - 1] - events.end_ns[starts] <= operator.rules.window_ns
    if over:
        fires &= _holds(over, columns, events.last, starts, stops)
    elif atom.condition:
        fires &= _sums(~columns.holds(atom.condition, {None: events.last}), starts, stops) == 0
    fired = np.flatnonzero(fires)
    if consumes := operator.rules.consumption == "consume":
        fired = fired[_disjoint(starts[fired], stops[fired])]
    fired = fired[np.argsort(events.last[stops[fired] - 1], kind="stable")]
    found = runs(events, starts[fired], stops[fired])
    if over:
        budget.match(int(np.where(consumes | (found.sizes <= LONG), found.sizes, 1).sum()), found.length)
    return found


def _disjoint(starts: Integers, stops: Integers) -> list[int]:
    """The first slice, and each next one that has nothing of the one before."""
    taken, at, following, count = [], 0, np.searchsorted(starts, stops).data, len(starts)
    while at < count:
        taken.append(at)
        at = following[at]
    return taken


def _sums(numbers: Integers | Flags, starts: Integers, stops: Integers) -> Integers:
    """Of those slices. They are right if they fit in 64 bits, even where the running total wraps around."""
    totals: Integers = np.append(0, np.cumsum(numbers))
    return totals[stops] - totals[starts]


def _holds(
    over: Aggregation, columns: Columns, readings: Integers, starts: Integers, stops: Integers
) -> Flags:
    kind, compare, bound = over.function.kind, COMPARATORS[over.comparator], over.bound
    if type(bound) is not float:
        raise Unsuited
    if over.function.counts or not over.key:
        return np.asarray(compare(stops - starts, bound))
    values = columns.numbers(over.key)[readings]
    if kind in ("min", "max"):
        way = 1 if kind == "max" else -1
        beyond, level = (
            _sums(each, starts, stops) > 0 for each in (way * values > way * bound, values == bound)
        )
        return np.asarray(compare(np.where(beyond, way, np.where(level, 0, -way)), 0))
    if kind not in ("sum", "avg"):
        raise Unsuited
    lengths = stops - starts
    units, rounded = _in_units(np.append(values, bound), int(lengths.max(initial=0)))
    bounds = lengths if kind == "avg" else 1
    excess = _sums(units, starts, stops) - bounds * units[-1]
    if (np.abs(excess) < _sums(rounded, starts, stops) + bounds * rounded[-1]).any():
        raise Unsuited  # so close that the digits which were rounded off decide
    return np.asarray(compare(excess, 0))


def _in_units(values: Floats, terms: int) -> tuple[Integers, Flags]:
    """As multiples of a power of ten, and which were rounded, by under one. Twice so many terms fit 64 bits.

    No two decimals of 15 digits are the same float, so one that gives a value back spells it.
    """
    room = min(1e15, 2**61 / (terms + 1)) / max(float(np.abs(values).max()), 1e-7)
    if room < 1:
        raise Unsuited
    scale = float(10 ** min(len(str(int(room))) - 1, 22))  # which a float holds exactly
    units = np.rint(values * scale)
    return units.astype(np.int64), units / scale != values
