"""Which columns hold a table's times, and those times in seconds."""

import re

import numpy as np
import polars as pl

from dcep.traces.formats._calendar import calendar_seconds
from dcep.traces.formats._numbers import holds_numbers, numbers
from dcep.traces.formats._roles import SECONDS
from dcep.traces.formats._table import Table, tidied
from dcep.traces.formats.base import MAX_MAGNITUDE
from dcep.traces.movement import Floats

# The least Unix time in each unit: any date from March 1973 on tells its unit by its size.
_UNIX_FROM = {"ms": 1e11, "us": 1e14, "ns": 1e17}
_CLOCK = r"(?i)^(?:([0-9]+) days?,? )?([0-9]{1,3}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))? ?([AP]M)?Z?$"
_TIME_OF_DAY = re.compile(r"([0-9]+ days?,? )?[0-9]{1,3}:[0-9]{2}")
_COMPACT = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]([0-2][0-9][0-5][0-9]([0-5][0-9])?)?$"
_PARTS = ("year", "month", "day", "hour", "minute", "second")


def times_of(table: Table) -> Floats | None:
    """From a column of times, a date and a time of day, or a year, a month and so on. None for none."""
    times, dates = table.candidates("time"), table.candidates("date")
    if not table.given("time"):
        if (parts := _from_parts(table)) is not None:
            return parts
        # A loose name such as travel_time yields to a date, and so does T, which is then a temperature.
        loose = [i for i in times if table.columns[i].ranks["time"] > 3 and holds_numbers(table[i])]
        times = [index for index in times if not (dates and index in loose)]
    time = table.take("time", times)
    if time is None:
        date = table.take("date", dates)
        return None if date is None else seconds(table, date)
    dates = [index for index in dates if index != time]
    if dates and holds_numbers(table[time]) and not table.given("time"):
        values = seconds(table, time)
        if values.min() < _UNIX_FROM["ms"] / 1000:
            raise table.fault(
                f"cannot tell how the numbers in {table.title(time)} go with {table.title(dates[0])}; "
                f"to use them alone, give the option columns, as in {{time: {table.title(time)}}}"
            )
        return values
    return seconds(table, time, table.take("date", dates))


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
        if not _TIME_OF_DAY.match(text[0]):
            peers = [] if peer is None else [_text(table, peer)]
            values = calendar_seconds(table, index, text, peers).to_numpy()
        elif date is None:
            values = _since_midnight(table, index, text)
        else:
            days = _text(table, date).str.replace(r"[T ]0?0:00(:00(\.0+)?)?$", "")
            values = calendar_seconds(table, date, days, []).to_numpy() + _in_the_day(table, index, text)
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
    first = table[index].head(200).cast(pl.String)
    return first.str.contains(_COMPACT).all() and (len(first[0]) > 8 or "date" in table.columns[index].name)


def _counted(table: Table, index: int) -> Floats:
    column, cells = table.columns[index], numbers(table, index)
    table.refuse(cells.is_null(), index, "a time")
    values = cells.to_numpy()
    unit: str | None = table.options.time_unit or (column.unit if column.unit in SECONDS else None)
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
    steps = np.diff(np.unique(values))
    return bool(len(steps) and np.median(steps) < 0.05 and (np.round(values, 4) != values).any())


def _clock(table: Table, index: int, text: pl.Series) -> Floats:
    """Hours may pass 24, as in timetables."""
    *parts, half = text.str.strip_chars().str.extract_groups(_CLOCK).struct.unnest()
    days, hours, minutes, rest = (part.str.replace(",", ".").cast(pl.Float64) for part in parts)
    table.refuse(hours.is_null() | (half.is_not_null() & (hours > 12)), index, "a time such as 18:30:00")
    hours = (hours % 12 + 12 * (half.str.to_uppercase() == "PM").cast(pl.Float64)).fill_null(hours)
    return (((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + rest.fill_null(0)).to_numpy()


def _in_the_day(table: Table, index: int, text: pl.Series) -> Floats:
    if re.search("[-+]|UTC|GMT", text[0]):  # it has a zone
        return calendar_seconds(table, index, "1970-01-01 " + text, []).to_numpy()
    return _clock(table, index, text)


def _since_midnight(table: Table, index: int, text: pl.Series) -> Floats:
    values = _clock(table, index, text)
    falls = pl.Series(np.diff(values, prepend=0) < -20 * 3600)
    table.warn(falls, "times seem to pass midnight, but there is no date, so all count as one day")
    return values


def _from_parts(table: Table) -> Floats | None:
    spare = {table.columns[index].name: index for index in table.spare()}
    rivals = [
        index
        for index in (*table.candidates("time"), *table.candidates("date"))
        if index != spare.get("second")
    ]
    if rivals or not spare.keys() >= set(_PARTS[:3]):
        return None
    table.used.update(spare[part] for part in _PARTS if part in spare)
    year, month, day = (tidied(table[spare[part]].cast(pl.String)).fill_null("") for part in _PARTS[:3])
    values = calendar_seconds(table, spare["day"], year + "-" + month + "-" + day, []).to_numpy()
    for part, size in zip(_PARTS[3:], (3600, 60, 1), strict=True):
        if part in spare:
            cells = numbers(table, spare[part])
            table.refuse(~cells.is_between(0, 60).fill_null(False), spare[part], f"the {part}")
            values = values + size * cells.to_numpy()
    return values


def numbered_times(table: Table, number: int, period_s: float) -> Floats:
    """Of rows that have a number rather than a time. The first number is at 0."""
    cells = numbers(table, number)
    table.refuse((cells % 1 != 0).fill_null(True), number, "a whole number")
    values = (cells.to_numpy() - cells.to_numpy().min()) * period_s
    table.refuse(pl.Series(values > MAX_MAGNITUDE), number, "a smaller number")
    return np.asarray(values, np.float64)
