"""What a table's columns are for, going by their names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from dcep.traces.base import ReadOptions

METRES = {"m": 1, "km": 1000, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "mi": 1609.344}
DEGREES = {"deg": 1, "rad": 57.29577951308232, "e7": 1e-7, "e6": 1e-6, "semicircles": 180 / 2**31}
_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "[uµμ]s|usecs?|micros|microseconds?",
    "ns": "ns|nsecs?|nanos|nanoseconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
    "m": "m|met(re|er)s?",
    "km": "km|kilomet(re|er)s?",
    "ft": "ft|feet",
    "mi": "mi|miles?",
    "deg": "°.?|dd|deg|(decimal.)?degrees?(.north|.east)?",
    "rad": "rad|radians?",
    "utc": "utc|gmt|iso|iso.?8601",
} | {unit: unit for unit in ("cm", "mm", "e7", "e6", "semicircles")}

MOVER = (
    "vehicle|veh|car|taxi|cab|bus|truck|bike|vessel|ship|aircraft|drone|uav|robot|agent|person|ped|pedestrian"
)
_THING = (
    f"({MOVER}|user|participant|animal|bird|individual|object|entity|host|device|tracker|sensor|mote"
    "|station|stop|stream)"
)
_END = "(node|id|user|person|device|host|participant|vehicle|mote|tag)?_?(id)?_?"
_PLACE = "(pos|position|loc|location|coords?|coordinates?|point|utm|global|center|centre)"
_MOMENT = "(_?(date_?time|time|timestamp|ts|t|seen|at|date))?"
# By role, patterns in order of precedence. An underscore stands for any break between words.
_NAMES = {
    "node": [
        "node(_?(id|no|number))?",
        "mmsi|icao_?24|individual_?local_?identifier",
        f"{_THING}(_?(id|no|nr|num|number|ref|identifier))?",
        "id|uid|identifier",
        f"(node|{_THING})_?(name|label|code)|tag(_?id|_?local_?identifier)?|imei|mac|call_?sign",
        "(track|traj|trajectory)(_?(id|fid|no))?",
        "trip(_?id)?",
        "name",
        ".+_id",
    ],
    "time": [
        "time_?stamp|date_?(and_)?time",
        "time",
        "(unix|epoch|posix|utc|gps|sim|simulation|timestep|base|event)_?(date_?time|time_?stamp|time|epoch)",
        "ts|unix|epoch|utc|seconds?|secs?|millis|milliseconds|elapsed|(recorded|created|measured)_?at",
        "t",
        "(.+_)?(time_?stamp|date_?time)(_.+)?|time_?of_?day|clock",
        ".+_time|time_.+",
    ],
    "date": ["date", "(utc|gps)_?date", ".+_date|date_.+"],
    "latitude": ["lat|latitude", "(.+_)?(lat|latitude)|(lat|latitude)_(n_s|wgs_?84|y)"],
    "longitude": ["lon|long|lng|longitude", "(.+_)?(lon|long|lng|longitude)|(lon|longitude)_(e_w|wgs_?84|x)"],
    **{
        axis: [
            axis,
            f"(({_THING}|node)_?)?(({_PLACE}_?)?{axis}|{axis}_?{_PLACE})|(utm_?)?{bearing}(ing)?",
            f"local_?{axis}|(.*timestep_)?({MOVER})_?[0-9]*_{axis}",
        ]
        for axis, bearing in (("x", "east"), ("y", "north"))
    },
    **{
        role: [*(f"{_END}{mark}(_?id)?" for mark in marks), f"({way})_?{_END}", f"({one})(_?(id|node|user))?"]
        for role, marks, way, one in (
            ("a", "aiu1", "source|src|from|first_?(?=node|id)", "node|id|user|device|observer"),
            ("b", "bjv2", "target|dst|dest|destination|to|second_?(?=node|id)", "peer|neighbou?r|other"),
        )
    },
    "start": [f"((t|time|contact)_?)?(start|started|begin|first|up|onset){_MOMENT}|t_?0", "from|t_?1"],
    "end": [f"((t|time|contact)_?)?(end|ended|stop|last|down|finish|terminus){_MOMENT}", "to|t_?2", "t_?1"],
    "duration": ["(contact_?)?(duration|dur)"],
    "number": ["(reading|sample|seq|sequence|round|step|time_?step|frame|tick)(_?(id|no|nr|num|number))?"],
    "quantity": ["variable|parameter|metric|quantity|measurand|channel|event|(sensor_?|event_?)?type"],
    "value": ["value|val|reading|measurement"],
}
ROLES = tuple(_NAMES)
VAGUE_NODE = 3  # from this rank on, a name such as `id` may be the row's rather than the node's
VAGUE_TIME = 4  # and from this one on, a name such as `T` or `travel_time` may be a value's
BY_CONTENT = 9  # the rank of a column that only its cells show to be a time
_PATTERNS = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _NAMES.items()}
BRACKETS = re.compile(r"[(\[](.*?)[)\]]")


class Column(NamedTuple):
    title: str  # as in the file
    name: str  # in lower case with underscores, less what is in brackets
    unit: str  # in our spelling, if it is one that we know
    ranks: dict[str, int]  # the roles that it could have; the lower, the likelier


def known_unit(text: str) -> str | None:
    text = re.sub("^in | since .*", "", text.strip("()[] ").lower())
    return next((unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, text)), None)


@lru_cache(maxsize=4096)
def column(title: str) -> Column:
    """`GPS Time (ms)`, `gps_time_ms` and `gpsTimeMs` are all times in milliseconds."""
    bare = BRACKETS.sub(" ", title[:200])
    name = "_".join(re.findall(r"[^\W_]+", bare.lower()))
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", bare).lower())
    bracketed = [known_unit(text) or text.strip() for text in BRACKETS.findall(title[:200])]
    unit = next(iter(bracketed), "").strip("-")
    spellings = {name, "_".join(words)}
    # But t_min is a temperature, and x_min a bound.
    if len(words) > 1 and (suffix := known_unit(words[-1])) and (len(words[0]) > 1 or suffix != "min"):
        spellings.add("_".join(words[:-1]).removesuffix("_in"))
        unit = unit or suffix
    elif name in ("millis", "milliseconds"):
        unit = "ms"
    ranks = {
        role: rank
        for role, patterns in _PATTERNS.items()
        for rank, pattern in reversed(list(enumerate(patterns)))
        if any(map(pattern.fullmatch, spellings))
    }
    return Column(title, name, unit, ranks)


def named(columns: Sequence[Column], title: str) -> list[int]:
    """The columns that a user may mean by this title."""
    exact = [index for index, each in enumerate(columns) if each.title == title]
    name = column(title).name
    return exact or [index for index, each in enumerate(columns) if name and each.name == name]


def by_position(options: ReadOptions) -> bool:
    return any(title.isdecimal() for titles in mapped(options).values() for title in titles)


def mapped(options: ReadOptions) -> dict[str, list[str]]:
    """The option `columns`, with a list for each role."""
    short = {"lat": "latitude", "lon": "longitude", "sensor": "node", "stream": "node", "values": "value"}
    return {
        short.get(role, role): [titles] if isinstance(titles, str) else titles
        for role, titles in (options.columns or {}).items()
    }
