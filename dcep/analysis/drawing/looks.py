"""How a series looks. Marker, dashes and hatching tell it from the others in grey too."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

# Okabe and Ito's colours, then Tol's muted ones: both are safe for colour-blind readers.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288", "#882255", "#999933")
_MARKERS = "s^oDvPX<>"
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 2.2), (8, 1.5), (4, 1, 1, 1, 1, 1))
_HATCHES = ("", "/////", ".....", "\\\\\\\\\\", "xxxxx", "-----", "|||||")
_HOURGLASS = ((-1, -1), (1, -1), (0.2, 0), (1, 1), (-1, 1), (-0.2, 0), (-1, -1))
_BOWTIE = tuple((y, x) for x, y in _HOURGLASS)
_FILLS = ("left", "bottom", "right", "top")
# For the parts of a bar: Tol's light colours, which leave the strong ones to the series, and five more.
_PART_COLOURS = (
    *("#77AADD", "#EEDD88", "#EE8866", "#99DDFF", "#BBCC33", "#FFAABB", "#44BB99", "#AAAA00", "#DDDDDD"),
    *("#BBAADD", "#999999", "#CC9977", "#CCEEBB", "#DD99CC"),
)


class Look(NamedTuple):
    colour: str
    marker: Any = "o"  # as matplotlib takes it
    pattern: int = 0
    fill: str = "full"  # of the marker

    @property
    def scale(self) -> float:
        """Stars have little ink, and are drawn larger."""
        return 1.45 if self.marker == "*" or len(self.marker) == 3 else 1

    @property
    def dashes(self) -> tuple[float, ...]:
        return _DASHES[self.pattern % len(_DASHES)]

    @property
    def hatch(self) -> str:
        return _HATCHES[self.pattern % len(_HATCHES)]


# No 22 colours are safe together, so no two policies share a marker either.
_POLICIES = {
    name: Look(colour, marker, pattern)
    for pattern, (name, colour, marker) in enumerate(
        [
            ("centralized", "#D55E00", "s"),
            ("topology_tree", "#0072B2", "^"),
            ("heuristic", "#009E73", "o"),
            ("remote_areas", "#E69F00", "D"),
            ("one_hop_neighbors", "#CC79A7", "v"),
            ("automatic", "#56B4E9", "P"),
            ("producer_consumer", "#332288", "X"),
            ("random", "#888888", "h"),
            ("optimal", "#000000", "*"),
            ("bellman_ford", "#882255", "<"),
            ("relaxation", "#999933", ">"),
            ("neighbor_exploration", "#117733", _BOWTIE),
            ("mopa", "#AA4499", "d"),
            ("fermat", "#44AA99", _HOURGLASS),
            ("cloud", "#7744DD", "H"),
            ("edge", "#225555", (3, 1, 0)),
            ("roadside", "#EE7733", (4, 1, 45)),
            ("vehicles", "#0099BB", (6, 1, 0)),
            ("planned_migration", "#663300", (3, 1, 180)),
            ("multi_sink", "#DDAA33", (8, 1, 0)),
            ("integer_program", "#555555", "p"),
            ("mobility_aware", "#EE0044", (5, 1, 180)),
        ]
    )
}
_NAMED = {
    **_POLICIES,
    # A benchmark's contestants under push-pull: their policies' markers, half filled, in one colour.
    **{f"{name}_pull": own._replace(colour="#33BBEE", fill="left") for name, own in _POLICIES.items()},
}
# For a user's policy: further colours, on stars with other numbers of points.
_SPARE = [
    Look(colour, marker, 1 + row + column)
    for row, colour in enumerate(("#EE3377", "#663300", "#7744DD", "#225555", "#CC3311"))
    for column, marker in enumerate(((3, 1, 90), (6, 1, 30), (3, 1, 270), (10, 1, 0)))
]


def look(series: str | int) -> Look:
    """A policy's depends on its name alone, so it is the same in every figure. Other series are numbered."""
    if isinstance(series, int):
        turn, place = divmod(series, len(_COLOURS))
        return Look(_COLOURS[place], _MARKERS[(place + turn) % len(_MARKERS)], series)
    name = series.partition(" ")[0]  # less its settings, and the mark of an oracle
    return _NAMED.get(name) or _SPARE[hashlib.sha256(name.encode()).digest()[0] % len(_SPARE)]


def looks_of(policies: Iterable[str]) -> list[Look]:
    """For one figure. A policy that comes again is half filled; one whose look is taken gets a spare one."""
    looks: list[Look] = []
    first: dict[str, Look] = {}
    for name in (name.partition(" ")[0] for name in policies):
        options = [look(name), *_SPARE]
        if own := first.get(name):
            options[:1] = (
                own._replace(fill=fill, pattern=own.pattern + n) for n, fill in enumerate(_FILLS, 1)
            )
        looks.append(next((each for each in options if each not in looks), look(name)))
        first.setdefault(name, looks[-1])
    return looks


def part_look(number: int) -> Look:
    return Look(_PART_COLOURS[number % len(_PART_COLOURS)], pattern=number + number // len(_HATCHES))
