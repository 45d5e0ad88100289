"""Which column of a table names its nodes, and their labels."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.core.units import MAX_NODES
from dcep.traces.base import natural_order
from dcep.traces.tables.numbers import rough, tidied
from dcep.traces.tables.roles import VAGUE_NODE
from dcep.traces.tables.table import Table


def node_column(table: Table, time_s: Floats | None) -> int | None:
    """Pass the times, if there are any: then an `id` that never repeats numbers the rows."""
    if "node" in table.given:
        return table.take("node")
    ranks = {i: table.columns[i].ranks["node"] for i in table.candidates("node") if table[i].count()}
    for best, rank in ranks.items():
        if rank >= VAGUE_NODE and time_s is not None and np.ptp(time_s) and table[best].is_unique().all():
            table.used.add(best)
            continue
        # Two columns that group the rows alike, such as a number and a name, are no rivals.
        equals = [index for index in table.spare() if ranks.get(index) == rank and index != best]
        rivals = [index for index in equals if not _group_alike(table, best, index)]
        table.used.update(equals)
        if rank > VAGUE_NODE:
            table.warnings.append(f"1 column, {table.title(best)}, is taken to name the nodes; see columns")
        return table.take("node", [best, *rivals])
    table.warnings += [f"1 column, {table.title(i)}, is taken to number the rows; see columns" for i in ranks]
    return None


def _group_alike(table: Table, one: int, other: int) -> bool:
    return table[one].n_unique() == table[other].n_unique() == table.cells[:, [one, other]].n_unique()


def check_one_row_a_time(table: Table, time_s: Floats, *values: Floats) -> None:
    """For a table with no node column. If its times keep repeating with other values, it should have one."""
    if "node" not in table.given and (times := len(np.unique(time_s))) < len(time_s):
        rows = pl.DataFrame([time_s, *values], orient="col").n_unique()
        if times <= 0.6 * rows:
            raise table.fault(
                f"{rows:,} rows share {times:,} times, but no column names their nodes; {table.listing()}. "
                "Give the option columns, as in {node: name}, or {node: []} if there is no such column"
            )


def labelled(table: Table, *indices: int) -> tuple[list[str], list[NDArray[np.integer]]]:
    """The labels in these columns, and an array of indices into them for each column. 007 is not 7."""
    columns = [table.text(index) for index in indices]
    spellings = pl.concat([cells.unique() for cells in columns]).unique()
    if len(spellings) > MAX_NODES:
        raise table.fault(f"more than the limit of {MAX_NODES:,} nodes in {table.title(indices[0])}")
    # A spreadsheet keeps leading zeros as ="007", and numpy and pandas write 7 as 7.0.
    tidy = spellings.str.strip_chars().str.strip_chars("\0\ufeff").str.replace(r'^="(.*)"$', "$1")
    if not table.header_line or any(table[index].dtype.is_float() for index in indices):
        respelled = tidy.str.contains(r"(?i)^\d+([.,](0{1,2}|0{4,}|\d+e[-+]\d+)|e\+\d+)$") & (
            rough(tidy) % 1 == 0
        )
        tidy = (
            rough(tidy)
            .cast(pl.Int64, strict=False)
            .cast(pl.String)
            .zip_with(respelled.fill_null(False), tidied(tidy))
        )
        tidy = tidy.str.replace(r"(?i)^(nan|[-+]?inf|-[\d.]+|#[a-z/0]+[!?])$", "")
    if len(wrong := spellings.filter(tidy.fill_null("") == "")):
        for index, cells in zip(indices, columns, strict=True):
            table.refuse(cells.is_in(wrong.to_list()).fill_null(True), index, "a node")
    labels = natural_order(set(tidy := tidy.str.normalize("NFC" if table.header_line else "NFKC")))
    folded = pl.Series(labels).str.normalize("NFKC").str.to_lowercase().str.strip_chars(".")
    if alike := pl.Series(labels).filter(folded.is_duplicated()).to_list():
        table.warnings.append(
            f"{len(alike):,} labels, such as {alike[0]!r}, differ only in spelling from another"
        )
    ranks = tidy.cast(pl.Enum(labels)).to_physical()
    return labels, [
        ranks.gather(cells.cast(pl.Enum(spellings)).to_physical()).to_numpy() for cells in columns
    ]
