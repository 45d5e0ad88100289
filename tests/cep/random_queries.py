"""Seeded queries from the whole language, and streams that are full of ties."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from dcep.core.readings import Reading
from dcep.core.units import SECOND

ROLES = [
    *[("", "")] * 3,
    *[("", "!", "")] * 2,
    ("", "!", "!", ""),
    ("", "+", ""),
    ("", "!", "+", ""),
    ("", "+", "!", ""),
    ("", "+"),
    ("+", ""),
    ("+", "!", ""),
    ("", "!", "+"),
    ("+",),
]


@dataclass
class Part:
    """A leaf, or one operator over its inputs. Values are in tenths, which floats do not hold exactly."""

    window: int | None = None
    select: str | None = None
    consume: bool | None = None
    stream: str = ""
    least: int = 0
    count: int = 1
    function: str = ""
    span: int | None = None
    comparator: str = ""
    bound: int = 0
    sign: str = ""
    inputs: list = field(default_factory=list)
    roles: tuple = ()
    where: list = field(default_factory=list)  # of (side, comparator, side)
    group: tuple = ()

    def features(self):
        own = {self.function, self.sign, *self.roles, self.select, "where" * bool(self.where)}
        own |= {"reuse" * (self.consume is False), "block" * (self.count > 1 and not self.function)}
        inner = set().union(*(input.features() for input in self.inputs))
        if self.group:
            own |= {"group", "nested" * ("group" in inner)}
        return (own | inner) - {"", None}


FEATURES = {
    *[
        "avg",
        "min",
        "max",
        "sum",
        "count",
        "&",
        "|",
        "->",
        "<>",
        "!",
        "+",
        "first",
        "last",
        "each",
        "where",
        "reuse",
        "block",
    ]
}


def random_query(chance, levels=3):
    part = _operator(chance, levels) if levels > 1 and chance.random() < 0.8 else _leaf(chance)
    odds = 0.8 if levels == 3 else 0.15
    if chance.random() < odds:
        part.window = chance.choice([0, 1, 3, 6, 12])
    if chance.random() < odds:
        part.select = chance.choice(["first", "last", "each"])
    if chance.random() < odds:
        part.consume = chance.random() < 0.5
    return part


def grouped(chance, part, odds=0.6):
    """The same query, with some of its parts grouped by the attributes of `with_groups`."""
    if chance.random() < odds:
        part.group = chance.choice([("lane",), ("id",), ("lane",), ("id",), ("id", "lane"), ("lane", "id")])
    for input in part.inputs:
        grouped(chance, input, 0.3)
    return part


def _leaf(chance):
    leaf = Part(stream=chance.choice("ABC"), least=chance.choice([0, 0, 1, 2]))
    if chance.random() < 0.2:
        leaf.function = chance.choice(["avg", "min", "max", "sum", "count"])
        leaf.span, leaf.count = chance.choice([(0, 1), (2, 1), (5, 1), (None, 2), (None, 3)])
        leaf.comparator, leaf.bound = chance.choice(["<", ">=", "==", "!="]), chance.randint(1, 3)
    else:
        leaf.count = chance.choice([1, 1, 1, 1, 2, 3])
    return leaf


def _operator(chance, levels):
    sign = chance.choice(["&", "|", "<>", "->", "->", "->"])
    roles = chance.choice(ROLES) if sign == "->" else ("", "")
    inputs = [random_query(chance, chance.randint(1, levels - 1)) for _ in roles]
    if sign == "->":  # where (A+) would be a repeated step, and not an operator of its own
        inputs = [_leaf(chance) if input.roles == ("+",) else input for input in inputs]
    ends = [side for side, role in enumerate(roles) if not role]
    sides = [(side, end) for side in range(len(roles)) for end in ends if side != end and sign != "|"]
    where = [
        (left, chance.choice(["==", "==", "<", "!="]), right)
        for left, right in sides
        if chance.random() < 0.2
    ]
    return Part(sign=sign, inputs=inputs, roles=roles, where=where)


def text_of(part, numbers=None):
    numbers = numbers or count()
    names = [f"e{next(numbers)}" for _ in part.inputs]
    steps = [
        f"{'!' * (role == '!')}({text_of(input, numbers)}){'+' * (role == '+')} as {name}"
        for input, role, name in zip(part.inputs, part.roles, names, strict=True)
    ]
    words = [f" {part.sign} ".join(steps) or _leaf_text(part)]
    if part.where:
        words += ["where", " and ".join(f"{names[a]}.id {sign} {names[b]}.id" for a, sign, b in part.where)]
    words += [f"within {part.window}s"] * (part.window is not None)
    words += [f"select {part.select}"] * bool(part.select)
    words += ["consume" if part.consume else "reuse"] * (part.consume is not None)
    words += [f"group by {', '.join(part.group)}"] * bool(part.group)
    return " ".join(words)


def _leaf_text(leaf):
    filtered = f"{leaf.stream}[value >= {leaf.least / 10}]"
    if not leaf.function:
        return f"{filtered}{{{leaf.count}}}"
    window = leaf.count if leaf.span is None else f"{leaf.span}s"
    bound = leaf.bound if leaf.function == "count" else leaf.bound / 10
    return f"{leaf.function}({filtered}.value, {window}) {leaf.comparator} {bound}"


def random_rows(chance):
    ranges = {"value": 3, "id": 1, "x": 4, "y": 4, "radius": 2}
    times = sorted(chance.randint(0, 20) for _ in range(chance.randint(15, 40)))
    return [
        {"time": time, "stream": chance.choice("ABC")}
        | {key: chance.randint(0, most) for key, most in ranges.items()}
        for time in times
    ]


def with_groups(chance, rows):
    """Most get a lane, which is text or a number in either spelling."""
    return [
        row | {"lane": chance.choice([1, 1.0, 1, "bus"])} if chance.random() < 0.9 else row for row in rows
    ]


def readings_of(rows):
    counts, readings = Counter(), []
    for id, row in enumerate(rows):
        attributes = {key: row[key] for key in ("id", "x", "y", "radius", "lane") if key in row}
        attributes["value"] = row["value"] / 10
        readings.append(Reading(id, row["time"] * SECOND, row["stream"], counts[row["stream"]], attributes))
        counts[row["stream"]] += 1
    return readings
