"""What figures are drawn from: an archive's runs by sweep, each with its keys and measures."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from dcep.analysis.applications import TITLES
from dcep.analysis.measures import AIR, DELIVERY, PERCENTILES, Measure, Measures, deadlines
from dcep.analysis.metrics.stored import check_log
from dcep.analysis.names import case_label, key_label
from dcep.analysis.percentiles import least_events
from dcep.analysis.results import Results, remembered
from dcep.analysis.spec import CLASS, CONTESTANT, LOAD, NODE, SWEEP, Study
from dcep.archive.reader import Archive
from dcep.core.settings import choices
from dcep.errors import InputError

CPU = "cpu_s"
MODE, CEP, FORWARDING = "mode", "with CEP", "plain forwarding"  # the series of the scalability study
NS3_DELAYS = {f"delay_p{percent}_s": percent for percent in (50, 90, 99)}

_OF_NODES = {
    AIR: "Load, on the air (bytes)",
    "overhead_bytes": "Load (bytes)",
    "overhead_messages": "Load (messages)",
    "operators": "Operators hosted",
    "events": "Events produced",
    "energy_j": "Energy (J)",
}
_OF_NS3 = {
    "delivery_ratio": "Delivery ratio",
    **{name: f"{percent}th percentile delay (s)" for name, percent in NS3_DELAYS.items()},
    "delay_p50_s": "Median delay (s)",
    "tcs_forwarded": "TC messages forwarded",
    **{f"{name}_bytes": f"{name.upper()} bytes" for name in ("olsr", "aodv")},
}


class Grid(NamedTuple):
    """The runs of one sweep."""

    runs: pl.DataFrame
    swept: list[str]  # with the seed, these tell them apart
    series: str  # the key whose values are set against each other


class Source(NamedTuple):
    archive: Archive
    study: Study
    measures: Measures
    keys: list[str]
    grids: Mapping[str | None, Grid]  # by sweep; None has all those of a benchmark
    labels: Mapping[str, str] = {}  # of values that have no usual ones

    @classmethod
    def open(cls, path: Path) -> "Source":
        archive = Archive(path)
        kind = archive.description().get("kind")
        return _EXPERIMENTS[kind](archive) if kind in list(_EXPERIMENTS) else cls.of(Results(path))

    @staticmethod
    @remembered
    def of(results: Results) -> "Source":
        grids: dict[str | None, Grid] = {}
        for name in results.study.sweeps:
            if (runs := results.runs(name)).height:
                grids[name] = Grid(runs, results.swept(name), results.series(name))
        if ranked := [grids[name] for name in results.study.benchmarked if name in grids]:
            whole = _side_by_side(ranked, CLASS if results.study.contest else SWEEP)
            grids = {None: whole, **grids} if results.study.contest else {**grids, None: whole}
        return Source(
            results, results.study, results.measures, _keys(results) + [SWEEP] * bool(ranked), grids
        )

    def logged(self, what: str) -> Results:
        if not isinstance(self.archive, Results):
            raise InputError(f"{self.archive.source}: this kind of study keeps no log, so it has no {what}")
        check_log(self.archive, [what])
        return self.archive

    def by_node(self) -> "Source":
        """With a row for each node of a run, and `node` as one more key."""
        results, grids = self.logged("load by node"), {}
        load = AIR if results.runs()[AIR].count() else "overhead_bytes"  # where there are no radios
        for name, (runs, swept, series) in self.grids.items():
            loads = results.loads_in(runs).select("run_id", NODE, *_OF_NODES)
            loads = loads.with_columns(pl.col(load).alias(LOAD))
            runs = runs.drop(_OF_NODES, strict=False).join(loads, on="run_id", maintain_order="left_right")
            grids[name] = Grid(
                runs.with_columns(run_id=pl.format("{}/{}", "run_id", NODE)), [NODE, *swept], series
            )
        labels = _OF_NODES | {LOAD: _OF_NODES[load]}
        measures = {name: Measure(label, {name: 1}) for name, label in labels.items()}
        return self._replace(measures=measures, keys=[*self.keys, NODE], grids=grids)

    def including(self, names: Sequence[str]) -> "Source":
        """With those of these measures that are taken from single events: percentiles and deadlines."""
        if not isinstance(self.archive, Results) or not {*names} & {*PERCENTILES, *deadlines(names)}:
            return self
        return Source.of(self.archive.including(names))

    def for_application(self, application: str | None) -> "Source":
        if not application or not isinstance(self.archive, Results):
            return self
        if application not in TITLES:
            raise InputError(f"application: there is no {application!r}; {choices(application, TITLES)}")
        if not (own := Source.of(self.archive.of(application))).grids:
            raise InputError(
                f"application: no run of {self.archive.source} has {TITLES[application].lower()}"
            )
        return own


def _side_by_side(grids: Sequence[Grid], by: str) -> Grid:
    """A key that only another sweep varies keeps its value, if it has just one."""
    swept = list(dict.fromkeys([by, *(key for grid in grids for key in grid.swept)]))
    parts = (
        runs.with_columns(pl.when(pl.n_unique(key) == 1).then(key) for key in swept if key not in own)
        for runs, own, _ in grids
    )
    return Grid(pl.concat(parts), swept, CONTESTANT if by == CLASS else grids[0].series)


def _keys(archive: Archive) -> list[str]:
    columns = archive.table("runs").collect_schema()
    return [key for key in columns if key not in ("run_id", "oracle", "config", "digest")]


def ns3_source(archive: Archive) -> Source:
    metrics = archive.summary("metrics")
    runs = archive.summary("runs").join(metrics, on="run_id").sort("case", "simulator", "seed")
    # Runs keep their percentiles, but not how much they delivered. That follows from what they lost.
    ratio, lost = pl.col(DELIVERY), pl.sum_horizontal(pl.col("^lost_.*$"))
    delivered = (ratio.mean() * (lost.sum() / (1 - ratio).sum())).over("case").fill_nan(math.inf)
    runs = runs.with_columns(
        pl.when(delivered >= least_events(percent)).then(name) for name, percent in NS3_DELAYS.items()
    )
    measures = {
        name: Measure(_OF_NS3.get(name) or key_label(name), {name: 1}, 0, 1 if "ratio" in name else math.inf)
        for name in metrics.columns[1:]
    }
    grids: dict[str | None, Grid] = {None: Grid(runs, ["case", "simulator"], "simulator")}
    labels = {case: case_label(case) for case in runs["case"].unique()}
    return Source(archive, Study(title="", reference="ns-3"), measures, _keys(archive), grids, labels)


def scalability_source(archive: Archive) -> Source:
    """A repeat of a run stands in for a seed."""
    sizes = ["brokers", "events", "operators"]
    runs = archive.timings().join(archive.summary("runs").select("run_id", "cep", *sizes), on="run_id")
    mode = pl.when("cep").then(pl.lit(CEP)).otherwise(pl.lit(FORWARDING))
    runs = runs.with_columns(mode.alias(MODE), seed="repeat").sort(
        "cep", descending=True, maintain_order=True
    )
    grids: dict[str | None, Grid] = {
        str(name): Grid(own, [*sizes, MODE], MODE)
        for (name,), own in runs.partition_by("sweep", as_dict=True).items()
    }
    study = Study(title="", reference=FORWARDING, overhead=CPU)
    return Source(archive, study, {CPU: Measure("CPU time (s)", {CPU: 1})}, [*sizes, MODE, "seed"], grids)


_EXPERIMENTS = {"ns3_validation": ns3_source, "scalability": scalability_source}
