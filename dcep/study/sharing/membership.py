"""Which of a study's sweeps and variants each run belongs to."""

import polars as pl

from dcep.analysis.spec import BASELINE
from dcep.archive.reader import Archive
from dcep.core.settings import choices
from dcep.errors import InputError


def _places(archive: Archive) -> pl.DataFrame:
    if "sweeps" in archive.names:
        return archive.summary("sweeps").cast(pl.String)
    return archive.summary("runs").select("run_id", sweep=pl.lit("sweep"), variant=pl.lit(BASELINE))


def members(archive: Archive, sweep: str | None, variant: str | None) -> set[str]:
    """Run ids. None takes any."""
    places = _places(archive)
    for key, value in ("variant", variant), ("sweep", sweep):
        if value is not None:
            if value not in places[key]:
                found = set(places[key].drop_nulls())
                raise InputError(f"{key}: {archive.source} has no {value!r}; {choices(value, found)}")
            places = places.filter(pl.col(key) == value)
    return set(places["run_id"])


def variants_of(archive: Archive) -> dict[str, str]:
    """By run id, for the runs that were made only under other assumptions than the baseline's."""
    places = _places(archive).filter((pl.col("variant") != BASELINE).all().over("run_id"))
    return dict(places.select("run_id", "variant").unique("run_id", keep="first").iter_rows())
