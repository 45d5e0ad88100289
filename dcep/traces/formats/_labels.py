"""Which column of a table names its nodes, and their labels."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.traces.formats._roles import VAGUE_NODE
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import natural_order
from dcep.traces.movement import Floats
from dcep.units import MAX_NODES


def node_column(table: Table, time_s: Floats | None) -> int | None:
    """Pass the times, if there are any: then a column that never repeats does not name nodes."""
    if (given := table.given("node")) is not None:
        return table.take("node", given)
    ranks = {index: table.columns[index].ranks["node"] for index in table.candidates("node")}
    found = [index for index in ranks if table[index].null_count() < table.cells.height]
    while found:
        best = found.pop(0)
        if (
            ranks[best] >= VAGUE_NODE
            and time_s is not None
            and np.ptp(time_s)
            and table[best].is_unique().all()
        ):
            table.used.add(best)
            if not found:
                table.warnings.append(
                    f"1 column, {table.title(best)}, never repeats and is taken to number the rows; "
                    "if it names nodes, give the option columns"
                )
            continue
        # Two columns that group the rows alike, such as a number and a name, are no rivals.
        equals = [index for index in found if ranks[index] == ranks[best]]
        rivals = [index for index in equals if not _group_alike(table, best, index)]
        table.take("node", [best, *rivals])
        table.used.update(equals)
        if ranks[best] > VAGUE_NODE:
            table.warnings.append(
                f"{table[best].n_unique():,} nodes are told apart by the column {table.title(best)}; "
                "the option columns picks another"
            )
        return best
    return None


def check_one_row_a_time(table: Table, time_s: Floats, *values: Floats) -> None:
    """For a table with no node column. If its times keep repeating with other values, it should have one."""
    if table.given("node") is None and (times := len(np.unique(time_s))) < len(time_s):
        rows = pl.DataFrame([time_s, *values], orient="col").n_unique()
        if times <= 0.6 * rows:
            raise table.fault(
                f"{rows:,} rows share {times:,} times, but no column names their nodes; {table.listing()}. "
                "Give the option columns, as in {node: name}, or {node: []} if there is no such column"
            )


def _group_alike(table: Table, one: int, other: int) -> bool:
    return table[one].n_unique() == table[other].n_unique() == table.cells[:, [one, other]].n_unique()


def labelled(table: Table, *indices: int) -> tuple[list[str], list[NDArray[np.integer]]]:
    """The labels in these columns, and an array of indices into them for each column. 007 is not 7."""
    columns = [_text(table, index) for index in indices]
    spellings = pl.concat([cells.unique() for cells in columns]).unique()
    if len(spellings) > MAX_NODES:
        raise table.fault(f"more than the limit of {MAX_NODES:,} nodes in {table.title(indices[0])}")
    # A spreadsheet keeps leading zeros as ="007".
    tidy = (
        spellings.str.strip_chars().str.strip_chars("\0\ufeff").str.replace(r'^="(.*)"$', "$1").fill_null("")
    )
    if (tidy == "").any():
        for index, cells in zip(indices, columns, strict=True):
            table.refuse(cells.is_in(spellings.filter(tidy == "").to_list()).fill_null(True), index, "a node")
    labels = natural_order(set(tidy))
    ranks = tidy.cast(pl.Enum(labels)).to_physical().to_numpy()
    codes = [cells.cast(pl.Enum(spellings)).to_physical().to_numpy() for cells in columns]
    return labels, [ranks[each] for each in codes]


def _text(table: Table, index: int) -> pl.Series:
    cells = table[index]
    if cells.dtype.is_temporal():
        raise table.fault(f"column {table.title(index)}: expected nodes, found {cells.dtype}")
    if cells.dtype.is_float():  # as pandas leaves integers that once had gaps
        table.refuse(~cells.is_finite(), index, "a node")
        return cells.cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)
