"""The claims, figures and report of the scalability study."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dcep.analysis import statistics
from dcep.analysis.drawing.gallery import Entry, new_gallery
from dcep.analysis.experiments.spec import TimingClaim
from dcep.analysis.names import number
from dcep.analysis.page import Table, facts_of, interval, write_page
from dcep.analysis.plots.kinds import entry_of
from dcep.analysis.plots.layout import resolve
from dcep.analysis.plots.source import CEP, CPU, FORWARDING, MODE, scalability_source
from dcep.analysis.spec import Plot
from dcep.analysis.tables import write_csv
from dcep.analysis.verdicts import Cell, Hypothesis, Statement, judged
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS, STUDY

Floats = NDArray[np.float64]


def _slope(x: Floats, y: Floats) -> float:
    return float(np.polyfit(x, y, 1)[0])


# Of one repeat of a sweep: its sizes, and the seconds with and without CEP.
QUANTITIES: dict[str, Callable[[Floats, Floats, Floats], float]] = {
    "exponent": lambda size, cep, plain: _slope(np.log(size), np.log(cep)),
    "forwarding_exponent": lambda size, cep, plain: _slope(np.log(size), np.log(plain)),
    "added_percent": lambda size, cep, plain: float(np.mean(100 * (cep / plain - 1))),
    "added_percent_per_ten": lambda size, cep, plain: 10 * _slope(size, 100 * (cep - plain) / plain.mean()),
    "cpu_s": lambda size, cep, plain: float(cep.mean()),
}


def _swept(sweep: dict[str, Any]) -> str:
    return next(key for key, value in sweep.items() if isinstance(value, list))


def _timings(archive: Archive, name: str, sweep: dict[str, Any]) -> pl.DataFrame:
    """A row per size and repeat. The first column is named after the size that is swept."""
    x = _swept(sweep)
    rows = archive.timings().filter(sweep=name).join(archive.table("runs").collect(), on="run_id")
    sides = (
        rows.filter(cep=cep).select(x, "repeat", pl.col("cpu_s").alias(side))
        for cep, side in [(True, CEP), (False, FORWARDING)]
    )
    return next(sides).join(next(sides), on=[x, "repeat"]).sort(x, "repeat")


def by_repeat(timings: pl.DataFrame, quantity: str) -> dict[int, float]:
    return {
        repeat: QUANTITIES[quantity](*rows.drop("repeat").to_numpy().T)
        for (repeat,), rows in timings.group_by("repeat", maintain_order=True)
    }


def hypothesis(claim: TimingClaim, timings: dict[str, pl.DataFrame]) -> Hypothesis:
    values = by_repeat(timings[claim.sweep], claim.quantity)
    if claim.against:
        estimate = partial(statistics.difference, values, by_repeat(timings[claim.against], claim.quantity))
    else:
        estimate = partial(statistics.mean, list(values.values()))
    statement = Statement(claim.published, claim.tolerance or 10, False, claim.direction, claim.neutral)
    statistic = "difference" if claim.against else "percentage" if "percent" in claim.quantity else "mean"
    about = {"statistic": statistic, "metric": claim.quantity, "section": claim.section}
    return Hypothesis(claim.claim, statement, [Cell(estimate)], about)


def figures(archive: Archive) -> Iterator[Entry]:
    source, caption = scalability_source(archive), "A repeat stands in for a seed, and the log is timed too."
    for name, sweep in archive.json(STUDY)["sweeps"].items():
        times = Plot(
            y=[CPU], kind="line", x=_swept(sweep), hue=[MODE], log=False, sweep=name, caption=caption
        )
        for what, plot in ("time", times), ("ratio", times.model_copy(update={"kind": "ratio"})):
            yield entry_of(f"{name}_{what}_by_{plot.x}", resolve(source, plot), sweep["title"])


def review(folder: Path) -> None:
    archive = Archive(folder)
    study = archive.json(STUDY)
    timings = {name: _timings(archive, name, sweep) for name, sweep in study["sweeps"].items()}
    claims = judged(hypothesis(TimingClaim(**claim), timings) for claim in study["claims"])
    write_csv(folder / CLAIMS, claims)
    entries, tables = {entry.name: entry for entry in figures(archive)}, []
    with new_gallery(folder) as gallery:
        for entry in entries.values():
            gallery.add(*entry)
    for name, sweep in study["sweeps"].items():
        times = entries[f"{name}_time_by_{_swept(sweep)}"].chart.data
        tables.append(_delivery(archive, name, _swept(sweep), sweep["title"], times))
    notes = ["Times are this machine's, and a claim's seeds are repeats of the same runs."]
    write_page(folder, study, claims, tables, facts_of(archive), notes)


def _delivery(archive: Archive, name: str, x: str, title: str, times: pl.DataFrame) -> Table:
    """What the timed runs did, as a run that loses its events is quick for the wrong reason."""
    runs = archive.table("sweeps").filter(sweep=name).join(archive.table("runs"), on="run_id")
    rows = []
    for run in (
        runs.join(archive.table("metrics"), on="run_id").sort(x, "cep").collect().iter_rows(named=True)
    ):
        mode = CEP if run["cep"] else FORWARDING
        time = times.filter(**{x: run[x]}, mode=mode).row(0, named=True)
        seconds = f"{number(time['mean'])} {interval(time['low'], time['high'])}"
        rows.append(
            [run[x], mode, seconds, run["delivery_ratio"], run["event_messages"], run["ack_messages"]]
        )
    return Table(
        title, "", [x, "Mode", "CPU time (s)", "Delivery ratio", "Event hops", "Acknowledgement hops"], rows
    )
