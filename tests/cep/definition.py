"""The meaning of a query, by search over whole lists. It imports nothing of dcep."""

import operator
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

COMPARE = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
MOST_MATCHES = 300


class TooMany(Exception):
    """For a quick test."""


class Match(NamedTuple):
    start: int
    end: int
    rows: frozenset
    turn: tuple  # among simultaneous ones: the sides down to the reading that completed it, and its row


def joined(*matches):
    """The last one completes it."""
    rows = frozenset().union(*(match.rows for match in matches))
    return Match(min(match.start for match in matches), matches[-1].end, rows, matches[-1].turn)


def matches(part, rows, *rules):
    """`part` is one of random_queries.py, and `rows` are dicts in order of time."""
    if not part.group:
        return in_one_group(part, rows, *rules)
    values = [[row.get(key) for key in part.group] for row in rows]
    found = []
    for at, value in enumerate(values):
        if None not in value and value not in values[:at]:
            own = [row if its == value else {"stream": None} for row, its in zip(rows, values, strict=True)]
            found += in_one_group(part, own, *rules)
    return sorted(found, key=lambda match: (match.end, match.turn))


def in_one_group(part, rows, window=1e9, select="first", consume=True):
    window = min(window, 1e9 if part.window is None else part.window)
    select, consume = part.select or select, consume if part.consume is None else part.consume
    if not part.inputs:
        own = [(at, row) for at, row in enumerate(rows) if row["stream"] == part.stream]
        return (aggregates if part.function else blocks)(part, own, window, consume)
    # Each is (its place in the order, its side, the match).
    inputs = [
        (side, match._replace(turn=(side, *match.turn)))
        for side, input in enumerate(part.inputs)
        for match in matches(input, rows, window, select, consume)
    ]
    inputs = [(at, *each) for at, each in enumerate(sorted(inputs, key=lambda each: each[1].end))]
    if part.sign == "|":
        return [m for at, _, m in inputs if all(other.end != m.end for _, _, other in inputs[:at])]
    found, used = [], set()
    for new in inputs:
        free = [each for each in inputs[: new[0]] if each[0] not in used]
        choices = (sequences if part.sign == "->" else pairs)(part, rows, free, new, window, select)
        choices = [choice for choice in choices if choice]
        for choice in {"each": choices, "first": choices[:1], "last": choices[-1:]}[select]:
            for members in choice:
                found.append(joined(*(match for _, _, match in members)))
                used |= {at for at, _, _ in members if consume}
        if len(found) > MOST_MATCHES:
            raise TooMany
    return found


def of_readings(own):
    return Match(own[0][1]["time"], own[-1][1]["time"], frozenset(at for at, _ in own), (own[-1][0],))


def blocks(part, own, window, consume):
    found, first = [], 0
    while len(block := own[first : first + part.count]) == part.count:
        match = of_readings(block)
        fits = all(row["value"] >= part.least for _, row in block) and match.end - match.start <= window
        found += [match] * fits
        first += part.count if fits else 1
    return found


def aggregates(part, own, window, consume):
    own = [each for each in own if each[1]["value"] >= part.least]
    found, used = [], set()
    for last, (_, row) in enumerate(own):
        so_far = own[: last + 1]
        if part.span is None:
            over = so_far[-part.count :] if len(so_far) >= part.count else []
        else:
            over = [each for each in so_far if row["time"] - each[1]["time"] <= part.span]
        if not over or used & (match := of_readings(over)).rows or match.end - match.start > window:
            continue
        values = [Fraction(row["value"], 10) for _, row in over]
        results = {"avg": sum(values) / len(values), "min": min(values), "max": max(values)}
        results |= {"sum": sum(values), "count": Fraction(len(values), 10)}
        if COMPARE[part.comparator](results[part.function], Fraction(part.bound, 10)):
            found.append(match)
            used |= match.rows if consume else set()
    return found


def agree(part, rows, *members):
    """Whether each `where` between these members' sides holds for all their readings."""
    by_side = {}
    for _, side, match in members:
        by_side.setdefault(side, []).extend(rows[at] for at in match.rows)
    return all(
        COMPARE[comparator](one["id"], other["id"])
        for left, comparator, right in part.where
        for one, other in product(by_side.get(left, ()), by_side.get(right, ()))
    )


def overlap(rows, one, other):
    return any(
        (a["x"] - b["x"]) ** 2 + (a["y"] - b["y"]) ** 2 <= (a["radius"] + b["radius"]) ** 2
        for a, b in product(*([rows[at] for at in match.rows] for match in (one, other)))
    )


def pairs(part, rows, free, new, window, select):
    """A list of matches for each possible partner, the oldest first."""
    return [
        [(old, new)]
        for old in free
        if old[1] != new[1] and new[2].end - min(old[2].start, new[2].start) <= window
        if agree(part, rows, old, new) and (part.sign == "&" or overlap(rows, old[2], new[2]))
    ]


def before(one, other):
    return one[2].end < other[2].start


def sequences(part, rows, free, new, window, select):
    roles, last = part.roles, len(part.roles) - 1
    if new[1] != last:
        return []
    heads = [[]] if roles[0] == "+" else [[old] for old in free if old[1] == 0 and before(old, new)]
    choices = []
    for head in heads:
        if not agree(part, rows, *head, new):
            continue
        repeats = [
            old
            for old in free
            if roles[old[1]] == "+" and before(old, new) and all(before(first, old) for first in head)
            if new[2].end - old[2].start <= window
            if agree(part, rows, *head, old, *([] if roles[last] == "+" else [new]))
        ]
        if select == "each" and len(repeats) > 7:
            raise TooMany
        subsets = (run for length in range(len(repeats) + 1) for run in combinations(repeats, length))
        runs = [run for run in (subsets if select == "each" else [repeats]) if run or "+" not in roles[:last]]
        absent = [old for old in free if roles[old[1]] == "!"]
        choices.append(
            [
                members
                for members in ([*head, *run, new] for run in runs)
                if new[2].end - min(match.start for _, _, match in members) <= window
                if not any(negates(part, rows, event, members) for event in absent)
            ]
        )
    return choices


def negates(part, rows, event, members):
    """It lies after all the steps to its left, and before all to its right."""
    between = all(before(each, event) if each[1] < event[1] else before(event, each) for each in members)
    return between and agree(part, rows, event, *members)
