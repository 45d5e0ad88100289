"""CSV files for people, and their spreadsheets."""

from pathlib import Path

import polars as pl

from dcep.files import atomic


def write_csv(path: Path, frame: pl.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    defused = frame.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1"))
    with atomic(path) as partial:
        defused.write_csv(partial)
