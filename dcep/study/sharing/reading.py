"""Results as polars frames, for `dcep.read`, `dcep.summarise` and `dcep table`."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from dcep.analysis import shortfall, statistics, summaries
from dcep.analysis.measures import COSTS, domain_of
from dcep.analysis.oracles import named, oracle_runs
from dcep.analysis.results import completed, failed_runs, series_of, unpaired
from dcep.analysis.samples import DETERMINISTIC, Events, covariates
from dcep.analysis.spec import BASELINE
from dcep.analysis.statistics import Estimate
from dcep.analysis.summaries import ESTIMATE, EVENTS
from dcep.analysis.tables import as_written, with_interval
from dcep.analysis.verdicts import SCHEMA
from dcep.archive.reader import Archive, readable
from dcep.archive.schema import CLAIMS, FAILURES, LOSSES, MESSAGES, SENSITIVITY, traffic_of
from dcep.errors import InputError
from dcep.study.sharing import caveats
from dcep.study.sharing.configs import configs_of, key_column, parsed, selected, telling_keys
from dcep.study.sharing.measuring import Values, by_run, chosen, events_in, metrics_of, observed, unmeasured
from dcep.study.sharing.membership import members, variants_of

_JUDGEMENTS = {"claims": CLAIMS, "sensitivity": SENSITIVITY}


def read(
    archive: str | Path,
    table: str = "metrics",
    *,
    where: Sequence[str] = (),
    sweep: str | None = None,
    variant: str | None = BASELINE,
) -> pl.LazyFrame:
    """A table of an archive's folder or zip, with the keys of its run beside each row.

    `where` takes runs by items like "scenario.nodes=25,35". Of a study that was also run under other
    assumptions, only those of `variant` are read; None reads them all.
    """
    with readable(archive):
        return Runs(archive, where, sweep, variant).table(table)


def summarise(
    archive: str | Path,
    metrics: Sequence[str] = (),
    *,
    where: Sequence[str] = (),
    sweep: str | None = None,
    variant: str | None = BASELINE,
    query_id: int | None = None,
    wide: bool = False,
) -> pl.DataFrame:
    """Means over seeds with 95 % intervals, and over nothing else: a row per config and metric.

    Runs are chosen as by `read`. Their metrics are of all their queries together, or of `query_id` alone.
    If any is an oracle's, the column `oracle` says which. If `wide`, each metric is a column of rounded text
    instead, and an oracle is marked in its name. A cost that came with too little delivery gets a dagger,
    or else has `underdelivers` set.
    """
    with readable(archive):
        return Runs(archive, where, sweep, variant).means(metrics, query_id, wide)


class Runs:
    """The chosen ones of an archive."""

    def __init__(
        self, source: str | Path, where: Sequence[str], sweep: str | None, variant: str | None
    ) -> None:
        self._archive = archive = Archive(source)
        self._sweep, self._variant = sweep, variant
        self._narrowed = bool(where or sweep or variant not in (BASELINE, None))
        ids: Collection[str] = members(archive, sweep, variant)
        if where:
            configs = {run_id: config for run_id, config in configs_of(archive).items() if run_id in ids}
            for key, values in parsed(_listed(where)):
                ids = configs = selected(configs, key, values, archive)
        self._runs = archive.summary("runs").filter(pl.col("run_id").is_in(list(ids)))

    def caveats(self) -> Iterator[str]:
        return caveats.of_runs(self._archive, self._runs["run_id"].to_list())

    def table(self, name: str) -> pl.LazyFrame:
        if name in _JUDGEMENTS:
            return self._judgements(name).lazy()
        if name == FAILURES:
            return self._failures().lazy()
        if name == "runs":
            return self._runs.lazy()
        rows = self._rows(name)
        columns = rows.collect_schema().names()
        keys = self._runs.drop("config", "digest", strict=False)
        keys = keys.rename({key: f"run_{key}" for key in keys.columns if key != "run_id" and key in columns})
        joined = rows.join(keys.lazy(), on="run_id", maintain_order="left")
        return joined.select(*map(pl.selectors.by_name, dict.fromkeys([*keys.columns, *columns])))

    def _rows(self, name: str) -> pl.LazyFrame:
        """A run logs either its hops or their totals, and the table that is left empty must not sum to 0."""
        archive = self._archive
        if name == "timings":
            return archive.timings().lazy()
        if name == "losses":
            return self._losses().lazy()
        rows = completed(name, archive.table(name))
        if name == "traffic":
            totals = pl.concat([rows, traffic_of(archive.table(MESSAGES), "run_id")], how="diagonal")
            return totals.sort(pl.all())
        if name in (MESSAGES, "contents"):
            totalled = archive.table("traffic").join(self._runs.lazy(), on="run_id", how="semi")
            if totalled.head(1).collect().height:
                raise InputError(
                    f"{archive.source}: log.level=metrics kept no {name}; the table traffic has totals"
                )
        return rows

    def _failures(self) -> pl.DataFrame:
        if self._narrowed:
            raise InputError(f"{FAILURES}: lists every failed run, with its sweep and variant; choose none")
        return failed_runs(self._archive)

    def _unpaired(self) -> set[str]:
        """Run ids. A run that two sweeps share may be unpaired in just one."""
        chosen = {"sweep": self._sweep, "variant": self._variant}
        members = unpaired(self._archive).iter_rows(named=True)
        return {row["run_id"] for row in members if all(v in (None, row[k]) for k, v in chosen.items())}

    def _losses(self) -> pl.DataFrame:
        from dcep.analysis import losses

        archive = self._archive
        if self._variant != BASELINE:  # other runs would seem to have missed nothing
            raise InputError(f"losses: are counted only for the variant {BASELINE}")
        if not archive.path(LOSSES).exists():
            raise InputError(f"{archive.source}: has no {LOSSES}; dcep explain gives a run's losses")
        return archive.csv(LOSSES, schema=losses.SCHEMA)

    def _judgements(self, table: str) -> pl.DataFrame:
        archive, name = self._archive, _JUDGEMENTS[table]
        if self._narrowed:
            raise InputError(f"{table}: has no rows by run to choose from")
        if not archive.path(name).exists():
            raise InputError(f"{archive.source}: has no {name}")
        return as_written(archive.csv(name, schema_overrides=SCHEMA))

    def means(self, metrics: Sequence[str], query_id: int | None, wide: bool) -> pl.DataFrame:
        values, configs = metrics_of(self._archive, query_id), configs_of(self._archive)
        groups = defaultdict(list)
        for run_id in self._runs["run_id"]:
            groups[frozenset(item for item in configs[run_id].items() if item[0] != "seed")].append(run_id)
        variants = variants_of(self._archive)
        rows = [dict(sorted(items), variant=variants.get(ids[0], BASELINE)) for items, ids in groups.items()]
        shown = telling_keys(rows, ["variant", *self._runs.columns])
        columns = {key: key_column(key, [row.get(key) for row in rows]) for key in shown}
        peeking = set(oracle_runs(self._runs)["run_id"])
        oracles = [ids[0] in peeking for ids in groups.values()]
        if peeking and wide:
            policies = [row["placement"] for row in rows]
            columns["placement"] = pl.Series("placement", list(map(named, policies, oracles)))
        elif peeking:
            columns["oracle"] = pl.Series("oracle", oracles)
        keys = list(columns.values())
        left_out, about = self._unpaired(), by_run(covariates(self._archive))
        paired = [[id for id in ids if id not in left_out] for ids in groups.values()]

        def column(name: str) -> list[Estimate]:
            return [_mean(name, values, about, ids) for ids in paired]

        def events(name: str) -> list[Events | None]:
            return [events_in(values, name, ids) for ids in paired]

        names = chosen(_listed(metrics), list(values), unmeasured(self._archive, query_id))
        short = self._underdelivering([columns[key] for key in shown], column("delivery_ratio"))
        marks = {name: short if name in COSTS else [None] * len(groups) for name in names}
        if wide:
            seeds = [len(ids) for ids in paired]
            cells = [
                pl.Series(name, list(map(_cell, column(name), events(name), seeds, marks[name])))
                for name in names
            ]
            return pl.DataFrame([*keys, *cells, pl.Series("seeds", seeds)])
        return pl.concat(
            pl.DataFrame(
                list(map(partial(summaries.row, ()), column(name), events(name))),
                ESTIMATE | EVENTS,
                orient="row",
            ).select(
                *keys,
                pl.lit(name).alias("metric"),
                *ESTIMATE,
                pl.Series(shortfall.COLUMN, marks[name], pl.Boolean),
                *EVENTS,
            )
            for name in names
        )

    @property
    def series(self) -> str:
        """The ns-3 validation has no queries, and so none of the usual series."""
        return series_of(self._runs) if {"placement", "query"} <= {*self._runs.columns} else "placement"

    def _underdelivering(self, keys: list[pl.Series], deliveries: list[Estimate]) -> list[bool]:
        """As in a report's table. A policy's own settings go with it, as other policies have none."""
        delivered = pl.Series("delivery_ratio", [each.value for each in deliveries], pl.Float64)
        others = [key.name for key in keys if key.name.partition(".")[0] != self.series]
        return shortfall.in_any_panel(pl.DataFrame([*keys, delivered]), others)


def _listed(words: Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


def _mean(metric: str, values: Values, about: Values, run_ids: list[str]) -> Estimate:
    domain = domain_of(metric, (values["expected"][id] for id in run_ids))
    exact = all(about[DETERMINISTIC][id] for id in run_ids)
    own = [value for value in observed(values, about, metric, run_ids) if value is not None]
    return statistics.mean(own, domain=domain._replace(exact=exact))


def _cell(estimate: Estimate, events: Events | None, seeds: int, short: bool | None) -> str:
    text = "≥ " * (estimate.high == math.inf) + with_interval(*estimate[:3])
    text += f" n={estimate.seeds}" * (0 < estimate.seeds < seeds) + (events.remark() if events else "")
    return text + shortfall.DAGGER * bool(short and estimate.seeds)
