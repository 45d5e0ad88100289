"""A table's times, in seconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.traces.base import MAX_MAGNITUDE, SECONDS
from dcep.traces.tables.numbers import bounded, holds_numbers, numbers
from dcep.traces.tables.roles import VAGUE_TIME
from dcep.traces.tables.table import Table

CLOCK = r"(?:(\d+) days?,? )?(?:\b|T)(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?([\d:.]*) ?([AP]M)?"
_USUAL_CLOCK = r"^[^:]*[0-9] [0-9]{2}:[0-5][0-9]:[0-5][0-9]$"
PARTS = {"year": 0, "month": 0, "day": 0, "hour": 3600, "minute": 60, "second": 1}
_UNIX_FROM = {"ms": 1e11, "us": 1e14, "ns": 1e17}  # from 1973 to 2128, a time's size tells its unit
_COMPACT = r"^(19|20)\d\d[01]\d[0-3]\d([0-2]\d([0-5]\d){0,2})?$"  # 20240131183000 is no count


def times_of(table: Table) -> Floats | None:
    """From a column of times, a date and a time of day, or a year, a month and so on. None for none."""
    parts = {name: index for index in table.spare() if (name := table.columns[index].name) in PARTS}
    times = table.candidates("time")
    if (time := table.take("time", times)) is not None:
        values = seconds(table, time, table.candidates("date"))
        if "time" not in table.given:
            _mind_the_others(table, time, times, values)
        return values
    if parts.keys() >= {"year", "month", "day"}:
        year, month, day = (table.text(parts[part]).fill_null("?") for part in ("year", "month", "day"))
        values = _calendar(table, parts["day"], year + "-" + month + "-" + day)
    elif (date := table.take("date")) is not None:
        values = seconds(table, date)
    else:
        return None
    table.used.update(parts.values())
    for part, index in parts.items() if not (values % 86_400).any() else ():
        if PARTS[part] and holds_numbers(table[index]):
            cells = numbers(table, index)
            table.refuse(~cells.is_between(0, 60).fill_null(False), index, f"the {part}")
            values = values + PARTS[part] * cells.to_numpy()
        elif PARTS[part]:
            values = values + seconds(table, index)
    return values


def _mind_the_others(table: Table, time: int, times: list[int], values: Floats) -> None:
    """Other spellings of the time are no readings, but a date must not be lost."""
    dates = [index for index in table.spare() if table.columns[index].ranks.get("date") == 0]
    if dates and "date" not in table.given and values.min() < 1e8 and holds_numbers(table[time]):
        raise table.fault(f"cannot tell how {table.title(time)} goes with the date; see the option columns")
    if table.columns[time].ranks["time"] > VAGUE_TIME:
        table.warnings.append(f"{len(values):,} times are from the column {table.title(time)}; see columns")
    table.used.update(dates, [index for index in times if table.columns[index].ranks["time"] < VAGUE_TIME])


def seconds(table: Table, index: int, dates: list[int] | None = None) -> Floats:
    """`dates` are the columns that could complete times of day."""
    cells, is_clock = table[index], table[index].dtype == pl.Time
    table.refuse(cells.is_null(), index, "a time")
    if cells.dtype.is_temporal():
        values = _stored(cells)
    elif holds_numbers(cells.head(200)) and not _is_compact_date(table, index):
        values = _counted(table, index)
    else:  # 10.03.04 is a time of day only beside a date
        text = table.text(index)
        text = text + "00" if re.fullmatch(r"\d{10}", text[0]) else text  # a compact date and its hour
        text = text.str.replace(r"^(\d\d?)\.(\d\d)\.(\d\d)$", "$1:$2:$3") if dates else text
        is_clock = bool(re.fullmatch(rf"(?i){CLOCK} ?(Z|UTC|[-+][\d:]+)?", text[0].strip()))
        values = _calendar(table, index, "1970-01-01 " + text if is_clock else text)
    if is_clock and (date := table.take("date", dates or [])) is not None:
        days = seconds(table, date)
        table.refuse(pl.Series(days % 86_400 != 0), date, "a date alone; see the option columns")
        values = values + days
    elif is_clock:
        falls = pl.Series(np.diff(values, prepend=0) < -20 * 3600)
        table.warn(falls, "times seem to pass midnight, but there is no date, so all count as one day")
    if max(values.max(), -values.min()) > MAX_MAGNITUDE:
        table.refuse(pl.Series(np.abs(values) > MAX_MAGNITUDE), index, "a smaller time (see time_unit)")
    return values


def _stored(times: pl.Series) -> Floats:
    ticks, unit = times.to_physical().to_numpy(), getattr(times.dtype, "time_unit", "ns")
    return np.asarray(ticks * 86_400.0 if times.dtype == pl.Date else ticks / round(1 / SECONDS[unit]))


def _is_compact_date(table: Table, index: int) -> bool:
    column, first = table.columns[index], table[index].head(200).cast(pl.String).str.strip_chars()
    unitless = not table.options.time_unit and column.unit not in SECONDS
    return unitless and first.str.contains(_COMPACT).all() and (len(first[0]) > 8 or "date" in column.name)


def _counted(table: Table, index: int) -> Floats:
    column, cells = table.columns[index], numbers(table, index)
    table.refuse(~cells.is_between(-1e30, 1e30).fill_null(False), index, "a time")
    values, stated = cells.to_numpy(), column.unit if column.unit in SECONDS else None
    unit = stated if stated and "duration" in column.ranks else table.options.time_unit or stated
    if unit is None:
        hint = "give the option time_unit, or save the times as ISO 8601"
        unit = ["s", *_UNIX_FROM][sum(values.max() >= least for least in _UNIX_FROM.values())]
        if unit != "s":
            table.refuse(~(cells / _UNIX_FROM[unit]).is_between(1, 50), index, f"Unix {unit}; {hint}")
            table.warnings.append(f"{len(values):,} times are taken as Unix {unit}; see time_unit")
        elif values.max() < 1e8 and (column.unit not in ("", "utc") or _may_be_days(column.name, values)):
            raise table.fault(f"column {table.title(index)}: cannot tell that these are seconds; {hint}", 0)
    return np.asarray(values * SECONDS[unit] if SECONDS[unit] >= 1 else values / round(1 / SECONDS[unit]))


def _may_be_days(name: str, values: Floats) -> bool:
    """A spreadsheet stores dates as days since 1900, so that minutes are small fractions."""
    if "date" in name or values.min() < 30_000 or values.max() > 60_000 or (values == values.round(3)).all():
        return "date" in name
    steps, as_days = np.diff(np.unique(values)), values * 86_400
    return bool(np.abs(as_days - as_days.round()).max() < 0.01 or (len(steps) and np.median(steps) < 0.05))


def iso_times(text: pl.Series) -> pl.Series:
    """Of ISO 8601 in one spelling, which is a type that Arrow casts. Raises ValueError."""
    if isinstance(first := text.first(ignore_nulls=True), str) and "-" not in first:
        raise ValueError(first)  # which spares numbers the import of Arrow
    import pyarrow

    zone = "UTC" if re.search(r":.*[-+Z]", str(first)) else None
    text.head(1).to_arrow().cast(kind := pyarrow.timestamp("us", zone))  # failing in every row is slow
    return pl.Series(text.to_arrow().cast(kind)).cast(pl.Datetime("us"))


def moment(text: str, day_first: bool = False) -> datetime | None:
    """In any spelling. None without a year, or with a name such as CST, which stands for several zones."""
    from dateutil import parser, tz

    with suppress(ValueError, ArithmeticError, TypeError):
        day_first &= not text.strip()[:4].isdecimal()  # or 2024-01-02 would be in February
        found = parser.parse(
            re.sub("(UTC|GMT) ?(?=[-+])", "", text[:80].strip()),  # it would take GMT+2 for -02:00
            default=datetime.min,
            dayfirst=day_first,
            tzinfos=lambda name, offset: None if offset is name is None else tz.tzoffset(name, int(offset)),
        )
        return found.astimezone(UTC) if found.tzinfo else found if found.year > 1000 else None
    return None


def _calendar(table: Table, index: int, text: pl.Series) -> Floats:
    if zone := re.search(r"(?i)(?:UTC|GMT) ?([-+]\d\d?:?\d*)", table.columns[index].title):
        text = text if re.search(r":.*[-+ZUG]", text[0]) else text + zone[1]
    with suppress(ValueError):
        return _stored(iso_times(text))
    # dateutil is slow, so it gets each day once, without the time of day.
    days, minutes, second, wrong = _split_clock(text)
    distinct = days.unique()
    day_first = _day_first(table, index, days, distinct)
    moments = {day: found for day in distinct if (found := moment(day, day_first))}
    if 0 < len(naive := [day for day in moments if not moments[day].tzinfo]) < len(moments):
        table.warn(days.is_in(naive), "times have no zone, unlike the rest, and are taken as UTC")
    wrong |= ~days.is_in(list(moments))
    table.refuse(wrong, index, "a time, such as 12.5, 2024-01-31 18:30:00 or 2024-01-31T18:30:00+01:00")
    midnight = days.replace_strict({day: at.replace(tzinfo=UTC).timestamp() for day, at in moments.items()})
    return (midnight + minutes * 60 + second).to_numpy()


def _split_clock(text: pl.Series) -> tuple[pl.Series, ...]:
    """Each cell at midnight, the minutes and the second since, and whether its time of day is malformed."""
    if text.str.contains(_USUAL_CLOCK).all():  # slicing is several times as fast as capturing
        hour, minute, second = (text.str.slice(at, 2).cast(float) for at in (-8, -5, -2))
        return text.str.head(-8) + " 00:00 ", hour * 60 + minute, second, text.is_null()
    days = text.str.replace(f"(?i-u){CLOCK}", " 00:00 ")
    *clock, rest, half = text.str.extract_groups(f"(?i-u){CLOCK}").struct.unnest()
    more, hour, minute, second = (part.str.replace(",", ".").cast(float).fill_null(0) for part in clock)
    wrong = (rest != "").fill_null(days.str.contains(":")) | (half.is_not_null() & (hour > 12))
    hour = (hour % 12 + 12 * (half.str.to_uppercase() == "PM").cast(float)).fill_null(hour)
    return days, (more * 24 + hour) * 60 + minute, second, wrong


def _day_first(table: Table, index: int, days: pl.Series, distinct: pl.Series) -> bool:
    """As the option or the title says, or as the dates show."""

    def refuse(wrong: pl.Series, expected: str) -> None:
        rows = days.is_in(distinct.filter(wrong).to_list())
        table.refuse(rows, index, f"{expected}; see the option day_first")

    leading = distinct.str.extract_groups(r"(?:^|\s)([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.]")
    first, second = leading.struct.unnest().cast(pl.Int8)
    day_first = table.options.day_first
    if day_first is None and (stated := re.search("dd?.mm?.yy|mm?.dd?.yy", table.title(index).lower())):
        day_first = stated[0].startswith("d")
    if day_first is None:
        refuse(distinct.str.contains(r"^\s*\d\d-\d\d?-\d\d\b"), "a date that shows which number is its year")
        if not (first > 12).any() and not (second > 12).any():
            refuse(first != second, "a date that shows whether the day or the month comes first")
        day_first = (first > 12).sum() > (second > 12).sum()
    refuse((second if day_first else first) > 12, f"the {'day' if day_first else 'month'} first")
    return day_first


def periodic_times(table: Table, number: int | None, node: NDArray[Any]) -> Floats:
    """Of rows without times: by their numbers, of which the first is at 0, or else by each node's count."""
    if table.options.period_s is None:
        raise table.fault(
            f"no column has the time; {table.listing()}. Give the seconds between a node's rows with "
            "the option period_s, or the columns' roles with the option columns, as in {time: when}"
        )
    if number is None:
        steps = pl.DataFrame({"node": node}).select(pl.int_range(pl.len()).over("node")).to_series()
    else:
        steps = pl.Series(bounded(table, number, 2**53))
        table.refuse(steps % 1 != 0, number, "a whole number")
    values = (steps.to_numpy() - steps.to_numpy().min()) * table.options.period_s
    table.refuse(pl.Series(values > MAX_MAGNITUDE), number or 0, "an earlier time; see period_s")
    return np.asarray(values, np.float64)
