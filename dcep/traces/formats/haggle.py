"""Contact intervals as Haggle and other CRAWDAD data sets list them: `a b first last`."""

from pathlib import Path

import numpy as np
import polars as pl

from dcep.traces.formats._loading import bare_preview, load_bare
from dcep.traces.formats._numbers import counted_seconds
from dcep.traces.formats.base import ROW_OPTIONS, Format, Head, ReadOptions, Recording
from dcep.traces.formats.contact_table import recording_of
from dcep.traces.formats.evidence import FEW_ROWS, SOME_ROWS, are_pairs, mostly, values


def _recognises(head: Head) -> int:
    if (table := bare_preview(head, 4)) is None or not are_pairs(table, 0, 1):
        return 0
    first, last = values(table, 2), values(table, 3)
    if not mostly((first >= 0) & (first <= last)):
        return 0
    rows = pl.DataFrame({"a": table[0], "b": table[1], "first": first, "last": last}).drop_nans()
    if rows.height < FEW_ROWS:  # lowest and highest values all overlap, as few contacts do
        return int(rows.height <= SOME_ROWS or np.nanmax(first) >= np.nanmin(last))
    return int(_behave_as_contacts(rows))


def _behave_as_contacts(rows: pl.DataFrame) -> bool:
    """Unlike a station, a day and its lowest and highest temperature."""
    first, last = rows["first"].to_numpy(), rows["last"].to_numpy()
    earlier_end = pl.col("last").shift().over("a", "b")
    in_turn = rows.sort("first").select(pl.col("first") >= earlier_end).to_series().drop_nulls()
    is_grid = not len(in_turn) and rows.height > 0.8 * rows["a"].n_unique() * rows["b"].n_unique()
    in_order = (rows["first"].is_sorted() or rows["last"].is_sorted()) and np.ptp(first) > 0
    brief = np.median(last - first) <= (last.max() - first.min()) / 2
    return bool(brief and (in_order or (not is_grid and 2 * (in_turn.sum() + 1) >= len(in_turn))))


def _read(path: Path, options: ReadOptions) -> Recording:
    table = load_bare(path, options, 4, "a b first last")
    first_s, last_s = counted_seconds(table, 2), counted_seconds(table, 3)
    table.refuse(pl.Series(last_s < first_s), 3, "an end that is not before the start")
    return recording_of(table, 0, 1, first_s, last_s)


FORMAT = Format("haggle", _recognises, _read, ROW_OPTIONS)
