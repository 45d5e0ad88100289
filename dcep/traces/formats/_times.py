"""Which columns hold a table's times, and those times in seconds."""

import re

import numpy as np
import polars as pl

from dcep.traces.formats._calendar import calendar_seconds
from dcep.traces.formats._numbers import holds_numbers, numbers
from dcep.traces.formats._roles import VAGUE_TIME
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import MAX_MAGNITUDE, SECONDS
from dcep.traces.movement import Floats

# The least Unix time in each unit: any date from March 1973 on tells its unit by its size.
_UNIX_FROM = {"ms": 1e11, "us": 1e14, "ns": 1e17}
_CLOCK = (
    r"(?i)^(?:([0-9]+) days?,? )?([0-9]{1,3})[:.]([0-5][0-9])"
    r"(?:[:.]([0-5][0-9](?:[.,][0-9]+)?))? ?([AP]M)?Z?$"
)
_TIME_OF_DAY = re.compile(r"([0-9]+ days?,? )?[0-9]{1,3}:[0-9]{2}|[0-9]{1,2}\.[0-9]{2}\.[0-9]{2}$")
_COMPACT = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]([0-2][0-9][0-5][0-9]([0-5][0-9])?)?$"
_PARTS = ("year", "month", "day", "hour", "minute", "second")


def times_of(table: Table) -> Floats | None:
    """From a column of times, a date and a time of day, or a year, a month and so on. None for none."""
    times, dates = table.candidates("time"), table.candidates("date")
    ranks = {} if table.given("time") else {index: table.columns[index].ranks["time"] for index in times}
    has_date = table.given("date") or any(table.columns[index].ranks["date"] == 0 for index in dates)
    if has_date or _has_parts(table):
        times = [i for i in times if ranks.get(i, 0) < VAGUE_TIME or not holds_numbers(table[i])]
        times = [i for i in times if i not in ranks or table.columns[i].name not in _PARTS]
    time = table.take("time", times)
    if time is None:
        return _from_parts(table, table.take("date", dates))
    dates = [index for index in dates if index != time]
    is_clock = _TIME_OF_DAY.match(_first(table, time))
    values = seconds(table, time, table.take("date", dates) if is_clock else None)
    if has_date and dates and ranks and holds_numbers(table[time]) and values.min() < _UNIX_FROM["ms"] / 1000:
        raise table.fault(
            f"cannot tell how the numbers in {table.title(time)} go with {table.title(dates[0])}; "
            f"to use them alone, give the option columns, as in {{time: {table.title(time)}}}"
        )
    if ranks.get(time, 0) > VAGUE_TIME:
        table.warnings.append(
            f"{len(values):,} times are from the column {table.title(time)}; the option columns picks another"
        )
    # Other spellings of the time are not readings.
    table.used.update([index for index in ranks if ranks[index] < VAGUE_TIME], dates if has_date else [])
    return values


def _first(table: Table, index: int) -> str:
    cells = table[index]
    return "0:00" if cells.dtype == pl.Time else (cells[0] or "").strip() if cells.dtype == pl.String else ""


def seconds(table: Table, index: int, date: int | None = None, peer: int | None = None) -> Floats:
    """`date` is a column that completes times of day, and `peer` one that is spelled as this one is."""
    cells = table[index]
    table.refuse(cells.is_null(), index, "a time")
    if isinstance(cells.dtype, pl.Datetime | pl.Duration):
        values = cells.to_physical().to_numpy() / round(1 / SECONDS[cells.dtype.time_unit])
    elif cells.dtype == pl.Date:
        values = cells.to_physical().to_numpy() * 86_400.0
    elif holds_numbers(cells.head(200)) and not _is_compact_date(table, index):
        values = _counted(table, index)
    else:
        text = _text(table, index)
        # 10.03.04 is a time of day only beside a date.
        if not _TIME_OF_DAY.match(text[0]) or (date is None and ":" not in text[0]):
            peers = [] if peer is None else [_text(table, peer)]
            values = calendar_seconds(table, index, text, peers)
        elif date is None:
            values = _since_midnight(table, index, text)
        else:
            days = _text(table, date).str.replace(r"[T ]0?0:00(:00(\.0+)?)?$", "")
            values = calendar_seconds(table, date, days, []) + _in_the_day(table, index, text)
    if max(values.max(), -values.min()) > MAX_MAGNITUDE:
        table.refuse(pl.Series(np.abs(values) > MAX_MAGNITUDE), index, "a smaller time (see time_unit)")
    return np.asarray(values, np.float64)


def _text(table: Table, index: int) -> pl.Series:
    cells = table[index]
    table.refuse(cells.is_null(), index, "a time")
    if cells.dtype.is_temporal():  # by way of numbers, as polars panics on spelling a date out of range
        if cells.dtype not in (pl.Time, pl.Date):
            return pl.from_epoch(pl.Series(seconds(table, index) * 1e3).cast(pl.Int64), "ms").cast(pl.String)
        table.refuse(
            cells.to_physical().abs() >= (1e6 if cells.dtype == pl.Date else 86_400e9), index, "a time"
        )
    text = cells.cast(pl.String)
    if re.fullmatch("[-0-9T:.+Z]+( [-0-9:.+]+)?", text[0]):
        return text
    text = text.str.strip_chars().str.replace_all(r"\s+", " ").str.replace(r"(:[0-9]{2}),([0-9])", "$1.$2")
    return text.str.replace(r"([0-9])(?:st|nd|rd|th)\b", "$1").str.replace(r"(?i)\bsept\b", "Sep")


def _is_compact_date(table: Table, index: int) -> bool:
    """As Unix milliseconds, 20240131183000 would be in the year 2611."""
    if table.options.time_unit or table.columns[index].unit in SECONDS:
        return False
    first = table[index].head(200).cast(pl.String).str.strip_chars()
    return first.str.contains(_COMPACT).all() and (len(first[0]) > 8 or "date" in table.columns[index].name)


def _counted(table: Table, index: int) -> Floats:
    column, cells = table.columns[index], numbers(table, index)
    table.refuse(~cells.is_between(-1e30, 1e30).fill_null(False), index, "a time")
    values = cells.to_numpy()
    stated = column.unit if column.unit in SECONDS else None
    unit = stated if stated and "duration" in column.ranks else table.options.time_unit or stated
    if unit is None:
        hint = "give the option time_unit, or save the times as ISO 8601"
        unit = ["s", *_UNIX_FROM][sum(values.max() >= least for least in _UNIX_FROM.values())]
        if unit != "s":
            table.refuse(cells < _UNIX_FROM[unit], index, f"Unix {unit}, as other rows seem to be; {hint}")
            table.warnings.append(
                f"{len(values):,} times are taken as Unix {unit} by their size; time_unit says otherwise"
            )
        elif values.max() < 1e8 and (column.unit not in ("", "utc") or _may_be_days(column.name, values)):
            raise table.fault(f"column {table.title(index)}: cannot tell that these are seconds; {hint}", 0)
    return np.asarray(values * SECONDS[unit] if SECONDS[unit] >= 1 else values / round(1 / SECONDS[unit]))


def _may_be_days(name: str, values: Floats) -> bool:
    """A spreadsheet stores dates as days since 1900, so that minutes are small fractions."""
    if "date" in name or values.min() < 30_000 or values.max() > 60_000:
        return "date" in name
    steps, as_days = np.diff(np.unique(values)), values * 86_400
    tell_tale = np.abs(as_days - as_days.round()).max() < 0.01 or (len(steps) and np.median(steps) < 0.05)
    return bool(tell_tale and np.abs(values - values.round(3)).max() > 1e-9)


def _clock(table: Table, index: int, text: pl.Series) -> Floats:
    """Hours may pass 24, as in timetables."""
    *parts, half = text.str.strip_chars().str.extract_groups(_CLOCK).struct.unnest()
    days, hours, minutes, rest = (part.str.replace(",", ".").cast(pl.Float64) for part in parts)
    fraction = text.str.contains(r"^[0-9]+(:[0-9]+)?\.[0-9]+$")  # 12:34.56 counts minutes, and 12.34 anything
    wrong = hours.is_null() | fraction | (half.is_not_null() & (hours > 12))
    table.refuse(wrong, index, "a time such as 18:30:00")
    hours = (hours % 12 + 12 * (half.str.to_uppercase() == "PM").cast(pl.Float64)).fill_null(hours)
    return (((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + rest.fill_null(0)).to_numpy()


def _in_the_day(table: Table, index: int, text: pl.Series) -> Floats:
    if re.search("[-+]|UTC|GMT", text[0]):  # it has a zone
        return calendar_seconds(table, index, "1970-01-01 " + text, [])
    return _clock(table, index, text)


def _since_midnight(table: Table, index: int, text: pl.Series) -> Floats:
    values = _clock(table, index, text)
    falls = pl.Series(np.diff(values, prepend=0) < -20 * 3600)
    table.warn(falls, "times seem to pass midnight, but there is no date, so all count as one day")
    return values


def _parts(table: Table) -> dict[str, int]:
    return {name: index for index in table.spare() if (name := table.columns[index].name) in _PARTS}


def _has_parts(table: Table) -> bool:
    return _parts(table).keys() >= {"year", "month", "day"}


def _from_parts(table: Table, date: int | None) -> Floats | None:
    """A date, or a year, month and day; then the hour, minute and second, where the date lacks them."""
    parts = _parts(table)
    if date is not None:
        values = seconds(table, date)
    elif _has_parts(table):
        year, month, day = (_text(table, parts[part]) for part in _PARTS[:3])
        values = calendar_seconds(table, parts["day"], year + "-" + month + "-" + day, [])
    else:
        return None
    table.used.update(parts.values())
    if (values % 86_400).any():
        return values
    for part, size in ("hour", 3600), ("minute", 60), ("second", 1):
        if (index := parts.get(part)) is not None and _TIME_OF_DAY.match(_first(table, index)):
            return values + _clock(table, index, _text(table, index))
        if index is not None:
            cells = numbers(table, index)
            table.refuse(
                ~cells.is_between(0, 24 if part == "hour" else 60).fill_null(False), index, f"the {part}"
            )
            values = values + size * cells.to_numpy()
    return values


def numbered_times(table: Table, number: int, period_s: float) -> Floats:
    """Of rows that have a number rather than a time. The first number is at 0."""
    cells = numbers(table, number)
    table.refuse(((cells % 1 != 0) | (cells.abs() > 2**53)).fill_null(True), number, "a whole number")
    values = (cells.to_numpy() - cells.to_numpy().min()) * period_s
    table.refuse(pl.Series(values > MAX_MAGNITUDE), number, "a smaller number")
    return np.asarray(values, np.float64)
