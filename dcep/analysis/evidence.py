"""A report's tables of losses by cause: for each sweep, and for each claim that was not reproduced."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.claims import cases, underdelivering
from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.losses import Losses
from dcep.analysis.measures import COSTS, MEASURES
from dcep.analysis.oracles import marked
from dcep.analysis.page import MAX_TABLE_ROWS, Table, mean_text, number
from dcep.analysis.results import Results
from dcep.analysis.samples import events_of, mean_of
from dcep.analysis.spec import BASELINE
from dcep.analysis.verdicts import EXPLAINED

SECTION = "Losses by cause"
OF_CLAIMS = "Evidence on the claims that were not reproduced"

_COLUMNS = ("Runs", "Missed (%)", "By cause", "By what set it off", "Run that missed most")
_HINT = "The commands dcep explain and dcep view take a run's id."


class Evidence:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._losses = Losses(results)

    def of_sweeps(self) -> Iterator[Table]:
        results = self._results
        for sweep, about in results.study.sweeps.items():
            runs, series = marked(results.runs(sweep), results.oracles), results.series(sweep)
            if not self._losses.shares(runs, "cause"):
                continue
            keys = [*(key for key in results.swept(sweep) if key != series), series]
            groups = runs.partition_by(keys, maintain_order=True)
            rows = [
                [*map(str, each.select(keys).row(0)), *self._cells(each)] for each in groups[:MAX_TABLE_ROWS]
            ]
            cut = f" The first {len(rows)} of {len(groups):,} rows." if len(rows) < len(groups) else ""
            caption = f"{about.title or 'All runs'}: mean shares of the expected events. {_HINT}{cut}"
            yield Table(
                SECTION, caption, [*keys, *_COLUMNS], rows, wraps=True, folded=len(results.study.sweeps) > 1
            )

    def of_claims(self, claims: pl.DataFrame) -> Iterator[Table]:
        """Each has its claim's text as its anchor."""
        results, judged = self._results, claims.select("verdict", pl.col("cell").fill_null("")).iter_rows()
        for claim in results.study.claims:
            for text, _, _, cells in cases(results, claim, BASELINE):
                verdict, cell = next(judged)
                if verdict in EXPLAINED:
                    groups = cells[cell]
                    measures = list(dict.fromkeys([claim.metric, "retransmissions"]))
                    shorts = underdelivering(groups)
                    rows = [
                        [
                            _label(selection),
                            *(_mean(runs, each, short) for each in measures),
                            *self._cells(runs),
                        ]
                        for selection, runs, short in zip(claim.selections(), groups, shorts, strict=True)
                    ]
                    note = f"{shortfall.DAGGER} {shortfall.rule('the best row')}." * any(shorts)
                    columns = ["Runs with", *(MEASURES[each].label for each in measures), *_COLUMNS]
                    yield Table(
                        OF_CLAIMS,
                        f"{text}{cell and f', at {cell}'}: {verdict.replace('_', ' ')}.{note}",
                        columns,
                        rows,
                        wraps=True,
                        anchor=text,
                    )

    def _cells(self, runs: pl.DataFrame) -> Sequence[Any]:
        missed = {
            id: 1 - ratio for id, ratio in runs.select("run_id", "delivery_ratio").drop_nulls().iter_rows()
        }
        if not missed:
            return runs.height, None, None, None, None
        worst = max(missed, key=missed.__getitem__)
        lists = (_listed(self._losses.shares(runs, by)) for by in ("cause", "root_cause"))
        return runs.height, 100 * fmean(missed.values()), *lists, worst if missed[worst] else None


def _mean(runs: pl.DataFrame, measure: str, short: bool) -> str:
    mean, events = mean_text(mean_of(runs, measure)), events_of(runs, measure)
    return mean + shortfall.DAGGER * (short and measure in COSTS) + (events.remark() if events else "")


def _listed(shares: dict[str, float] | None) -> str | None:
    if shares is None:
        return "not logged"
    return (
        "\n".join(f"{number(100 * share)} %: {CAUSES.get(cause, cause)}" for cause, share in shares.items())
        or None
    )


def _label(selection: dict[str, Any]) -> str:
    return "\n".join(f"{key}={value}" for key, value in selection.items()) or "any keys"
