"""What a table's cells show it to be, where its header does not."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.traces.tables.numbers import holds_numbers, rough
from dcep.traces.tables.roles import BY_CONTENT, VAGUE_NODE, VAGUE_TIME, by_position, mapped
from dcep.traces.tables.table import Table
from dcep.traces.tables.times import CLOCK, PARTS, moment

Kind = Literal["positions", "contacts", "sensor"]

FEW_ROWS = 10  # cannot show much, so less is asked of them
SOME_ROWS = 4  # more than these can show that they are something else

_UNIX = re.compile(r"1[0-9]{9}([0-9]{3}){0,3}([.,][0-9]+)?")
_DATE = re.compile(r"\d[-/. ]+\w+[-/. ,]+\d|[a-z] +\d\d?\w*,? .*\d{4}|^\d{8}T\d")
_NAME = r"(?i)^([^\W\d][\w.:#-]*|[0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{6,})$"
_SENSOR = re.compile("(node|mote|device|host|vehicle|tag)?_?[abc123]")
_COORDINATES = {"x", "y", "latitude", "longitude"}


def mostly(checks: pl.Series | np.ndarray | list[bool]) -> bool:
    """A few bad rows do not hide a format: its reader names them."""
    passed = int(pl.Series(checks, dtype=pl.Boolean).sum())
    return passed > len(checks) - passed <= max(1, passed // 10)


def values(table: Table, index: int) -> Floats:
    """NaN for what is no number."""
    return rough(table[index]).to_numpy()


def find_times(table: Table) -> Table:
    """Gives the roles of time and date to columns of any name that hold them, and takes them from others."""
    columns = table.columns
    dated = next((i for i, each in enumerate(columns) if each.ranks.get("date") == 0), None)
    has_parts = {each.name for each in columns} >= {"year", "month", "day"}
    placed = any(each.ranks.keys() & _COORDINATES for each in columns)
    nodes = (table[i] for i, each in enumerate(columns) if each.ranks.get("node", VAGUE_NODE) < VAGUE_NODE)
    # A layout may say when its stations were built.
    timeless = any(cells.is_unique().all() for cells in nodes) if placed else table.options.period_s
    found = False
    for index, each in enumerate(columns[:100] if mapped(table.options).get("time") != [] else ()):
        is_index = each.name in ("", "unnamed_0", "index_level_0")  # as pandas leaves it
        if each.ranks or each.name in PARTS or has_parts or (timeless and not is_index):
            continue
        if not (role := _role(table[index])):
            continue
        # Beside dates that tell the rows apart, a time of day is a value, such as that of sunrise.
        if dated is None or not table[dated].is_unique().all():
            columns[index], found = each._replace(ranks={role: BY_CONTENT}), True
    for index, each in enumerate(columns):
        rank = each.ranks.get("time", BY_CONTENT)
        is_part = each.name in PARTS and (has_parts or dated is not None)
        # Beside a calendar, T is a temperature and travel_time a value. But t is a clock of its own.
        beside = has_parts or dated is not None or (found and each.title != "t")
        if is_part or (beside and VAGUE_TIME <= rank < BY_CONTENT and holds_numbers(table[index])):
            columns[index] = each._replace(ranks={k: v for k, v in each.ranks.items() if k != "time"})
    _doubt_creation(table)
    return table


def _doubt_creation(table: Table) -> None:
    """Beside another time, created_at may be only when the row was stored, so it is no likelier."""
    columns = table.columns
    for created in (index for index, each in enumerate(columns) if each.name == "created_at"):
        ranks = [
            each.ranks["time"]
            for index, each in enumerate(columns)
            if each.ranks.get("time", 0) >= VAGUE_TIME and each.name != "updated_at"
            if _role(table[index]) == "time"
        ]
        if ranks:
            columns[created] = columns[created]._replace(ranks={"time": min(ranks)})


def _role(cells: pl.Series) -> str | None:
    if cells.dtype.is_temporal():
        return None if cells.dtype == pl.Duration else "date" if cells.dtype == pl.Date else "time"
    cell = str(cells.first(ignore_nulls=True)).strip()[:80]
    if _UNIX.fullmatch(cell):  # as an id may be too, but not all within some years
        times = rough(cells.head(10_000)).drop_nulls().to_numpy()
        return "time" if 0 < np.ptp(times) < times.min() / 5 else None
    if re.fullmatch(rf"(?i){CLOCK}|\d\d\.\d\d\.\d\d", cell) and cell.count(":") < 3:
        return "time"
    if _DATE.search(cell) and moment(cell):
        return "time" if re.search(r":|\dT", cell) else "date"
    return None


@lru_cache(maxsize=1)  # each format asks in turn
def kind_of(table: Table) -> Kind | None:
    """None if neither the header nor the option `columns` is enough for any kind of trace."""
    given = {role for role, titles in mapped(table.options).items() if titles}
    if not table.header_line and not (table.columns and by_position(table.options)):
        return None
    if given & {"value", "quantity"}:
        return "sensor"
    if given & _COORDINATES:
        return "positions"
    if given & {"a", "b", "start", "end", "duration"}:
        return "contacts"
    if not table.header_line:
        return "sensor"
    roles = given.union(*(each.ranks for each in table.columns))
    if roles >= {"a", "b", "start", "end"}:
        return "contacts"
    if roles >= {"x", "y"} or roles >= {"latitude", "longitude"}:
        return "positions"
    lasts = bool(roles & {"start", "time"} and roles & {"end", "duration"})
    if _has_pair(table, lasts):
        return "contacts" if lasts else None
    names = {each.name for each in table.columns} - {""}
    # Half a position or a geometry is a sign that the numbers are not readings.
    if roles & _COORDINATES or names & {"geometry", "geom", "wkt"}:
        return None
    ordered = (
        roles & {"time", "date", "number"} or names >= {"year", "month", "day"} or table.options.period_s
    )
    sensors = "node" in given or any(
        each.ranks.get("node", VAGUE_NODE) < VAGUE_NODE for each in table.columns
    )
    return "sensor" if len(names) > 1 and (ordered or sensors) else None


def _has_pair(table: Table, lasts: bool) -> bool:
    """A and B, or node1 and node2, are sensors unless their cells show a pair of nodes in each row."""
    columns = table.columns
    ends = [{each.ranks[role]: i for i, each in enumerate(columns) if role in each.ranks} for role in "ab"]
    for a, b in ((ends[0][rank], ends[1][rank]) for rank in ends[0].keys() & ends[1].keys()):
        if not _SENSOR.fullmatch(columns[a].name):  # but u and v may be a wind's
            return not (values(table, a) % 1 > 0).any()
        if any(_SENSOR.fullmatch(each.name) and each.name[-1] in "c3" for each in columns):
            return False
        if not holds_numbers(table[a]) or (lasts and not (values(table, a) % 1 > 0).any()):
            return True
        times = [index for index, each in enumerate(columns) if "time" in each.ranks]
        few = table.cells.height < FEW_ROWS and columns[a].name != "a"
        row_a_time = not few and all(table[index].is_unique().all() for index in times)
        return not row_a_time and are_meetings(table, a, b)
    return False


def are_pairs(table: Table, one: int, other: int) -> bool:
    """Whether each row names two different nodes, and both columns name them in one way."""
    a, b = (table.text(index).str.strip_chars() for index in (one, other))
    x, y = values(table, one), values(table, other)
    if not mostly(a != b):
        return False
    if mostly((x >= 0) & (y >= 0) & (np.floor(x) == x) & (np.floor(y) == y) & np.isfinite(x + y)):
        x, y = x[np.isfinite(x)], y[np.isfinite(y)]
        apart = max(x.min(), y.min()) - min(x.max(), y.max())
        telling = len(a) >= FEW_ROWS or (len(a) > SOME_ROWS and np.ptp(x) and np.ptp(y))
        return bool(apart <= max(np.ptp(x), np.ptp(y), 10 if telling else 1000))
    if not mostly(a.str.contains(_NAME) & b.str.contains(_NAME)):
        return False
    stems = [set(cells.str.replace_all("[0-9]+", "")) for cells in (a, b)]
    one_length = pl.concat([a, b]).str.len_chars().n_unique() == 1 and a.str.contains("[0-9]").all()
    return len(a) < FEW_ROWS or not stems[0].isdisjoint(stems[1]) or one_length


def are_meetings(table: Table, one: int, other: int) -> bool:
    """Whether both columns have the same people, as sensors and their values would not."""
    if not are_pairs(table, one, other):
        return False
    a, b = (set(table.text(index).str.strip_chars()) for index in (one, other))
    x, y = values(table, one), values(table, other)
    rows, with_itself = table.cells.height, (table.text(one) == table.text(other)).sum()
    # In a short list, few people may have met twice, but both columns have many.
    as_many = rows < 100 and 2 * min(len(a), len(b)) > max(len(a), len(b), 10)
    as_many &= not (x.max() < y.min() or y.max() < x.min())
    return rows < FEW_ROWS or ((as_many or 5 * len(a & b) >= len(a | b) - 3) and with_itself <= rows / 100)


def check_is_a_clock(table: Table, time_s: Floats, sensor: Callable[[], NDArray[np.integer]]) -> None:
    """For readings whose time is a column of small numbers, which T or response_time need not be."""
    if "time" in table.given or np.abs(time_s).max() > 1e8:
        return
    for index in sorted(table.used):
        each = table.columns[index]
        vague = each.ranks.get("time", 0) >= VAGUE_TIME
        if not (vague or each.name == "epoch") or not holds_numbers(table[index]):
            continue
        choice = f"give the option columns, {{time: {each.title}}} or {{time: []}}"
        if table.options.period_s and each.title != "t":
            raise table.fault(f"period_s is given, but {each.title} may be the time; {choice}")
        if not vague or (np.diff(time_s) >= 0).all():
            continue
        rows = pl.DataFrame({"sensor": sensor(), "time": time_s}).with_row_index()
        falls = rows.select((pl.col("time").diff().over("sensor") < 0).sum()).item()
        # A clock may run backwards, or be a little out of order. But a temperature has trends too.
        steady = each.title != "T" and abs(rows.select(pl.corr("index", "time")).item()) > 0.95
        if falls > len(time_s) / 10 and not steady:
            what = "temperature" if each.name == "t" else "value"
            raise table.fault(f"{each.title} often falls, so it may be a {what}; {choice}")


def lacks_a_fix(table: Table, short: pl.Series) -> bool:
    """Whether these rows end before their position, as a logger's do, and not with the file."""
    axes = [index for index, each in enumerate(table.columns) if each.ranks.keys() & _COORDINATES]
    return len(axes) > 1 and not short[-1] and not any(table[index].filter(short).count() for index in axes)


def is_one_paced_node(table: Table) -> bool:
    """Positions without times or nodes are a layout, unless `period_s` says that time passes between them."""
    return bool(table.options.period_s) and not table.candidates("node")


def check_is_one_track(table: Table, time_s: Floats, x: Floats, y: Floats) -> None:
    """For positions with no column of nodes. Joining several nodes into one would misplace them all."""
    if "node" in table.given:
        return
    found = [index for index in table.used if BY_CONTENT in table.columns[index].ranks.values()]
    steps = np.diff(time_s)
    in_order = mostly(steps >= 0) or mostly(steps <= 0) or not len(steps)
    if found and not table.given.get("time") and not (in_order and (time_s % 86_400).any()):
        raise table.fault(
            f"the rows may be one node's track or fixed nodes; give the option columns, as in "
            f"{{time: {table.title(found[0])}}} or {{time: []}}"
        )
    order = np.argsort(time_s, kind="stable")[:20_000]
    points = x[order] + 1j * y[order]
    usual_step = np.abs(np.diff(points)).sum() / len(order)
    for index in table.spare():
        cells = table[index].gather(order)
        if cells.null_count() or not 1 < cells.n_unique() <= len(order) / 2:
            continue
        groups = cells.to_physical().rank("dense").to_numpy()
        by_group = np.argsort(groups, kind="stable")
        steps = np.abs(np.diff(points[by_group]))[np.diff(groups[by_group]) == 0]
        # A column such as the speed groups the rows of one node's halts, but those follow each other.
        interleaved = np.count_nonzero(np.diff(groups)) > len(order) / 3
        if interleaved and steps.mean() < usual_step / 3:
            raise table.fault(
                f"the column {table.title(index)} seems to tell nodes apart; give the option columns, "
                f"as in {{node: {table.title(index)}}}, or {{node: []}} if the file is one node"
            )
