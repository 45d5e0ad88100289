"""What went wrong in a study: failed runs, undeployed operators, and missed events by cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import polars as pl

from dcep.analysis.claims import unjudged
from dcep.analysis.diagnostics import STAYED, notes_on, reasons, stalls, stays
from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.losses import SECTION, Losses
from dcep.analysis.names import key_label, number, value_label
from dcep.analysis.oracles import has_oracle, named
from dcep.analysis.page import MAX_TABLE_ROWS, RunLink, Table
from dcep.analysis.results import Results, notes_on_failures
from dcep.analysis.spec import TABLE
from dcep.analysis.wording import counted
from dcep.errors import first_warnings

LOSS_COLUMNS = ("Runs", "Missed (%)", "By cause", "By what set it off", "Run that missed most")
MAX_OPEN_ROWS = 12  # a longer table is folded


def loss_cells(losses: Losses, runs: pl.DataFrame) -> Sequence[Any]:
    """Those of LOSS_COLUMNS."""
    missed = {id: 1 - ratio for id, ratio in runs.select("run_id", "delivery_ratio").drop_nulls().iter_rows()}
    if not missed:
        return runs.height, None, None, None, None
    worst = max(missed, key=missed.__getitem__)
    lists = (_listed(losses.shares(runs, by)) for by in ("cause", "root_cause"))
    return runs.height, 100 * fmean(missed.values()), *lists, RunLink(worst) if missed[worst] else None


def _listed(shares: dict[str, float] | None) -> str | None:
    if shares is None:
        return "not logged"
    return (
        "\n".join(f"{number(100 * share)} %: {CAUSES.get(cause, cause)}" for cause, share in shares.items())
        or None
    )


def by_policy(whole: Results, losses: Losses) -> Iterator[Table]:
    """For each sweep, the policies that missed an event or left an operator undeployed."""
    tables = []
    for sweep, about in whole.study.sweeps.items():
        for results in whole.by_application(sweep) or [whole]:
            series, rows = results.series(sweep), []
            for (policy,), runs in results.runs(sweep).group_by(series, maintain_order=True):
                undeployed, lossy = (runs.filter(pl.col(key) < 1) for key in ("deployed", "delivery_ratio"))
                if undeployed.height or lossy.height:
                    name = value_label(named(policy, has_oracle(runs)) if policy else None)
                    count, *cells = loss_cells(losses, runs)
                    rows.append(
                        [name, count, undeployed.height, lossy.filter(delivery_ratio=0).height, *cells]
                    )
            title = results.titled(about.title or (sweep if len(whole.study.sweeps) > 1 else "All runs"))
            caption = f"{title}: losses, as mean shares of the expected events over all runs of a row."
            columns = [
                key_label(series),
                "Runs",
                "Not fully deployed",
                "Delivered nothing",
                *LOSS_COLUMNS[1:],
            ]
            tables += [Table(SECTION, caption, columns, rows, wraps=True)] * bool(rows)
    long = sum(len(table.rows) for table in tables) > MAX_OPEN_ROWS
    return (table._replace(folded=long and tables[0] is not table) for table in tables)


def failures(results: Results) -> Table | None:
    failed = results.failed.unique("run_id", maintain_order=True)
    if failed.is_empty():
        return None
    rows = failed.select("error", "command").head(MAX_TABLE_ROWS).rows()
    cut = f" The first {len(rows)} are listed." * (len(rows) < failed.height)
    caption = " ".join(notes_on_failures(results)) + cut
    return Table("Failed runs", caption, ["Error", "Command that repeats it"], rows, wraps=True)


def in_brief(results: Results) -> str:
    runs = results.runs()
    lossy, undeployed = (runs.filter(pl.col(key) < 1) for key in ("delivery_ratio", "deployed"))
    missed, unplaced = (f"{own.height:,}" if own.height else "none" for own in (lossy, undeployed))
    total, policies = counted(runs.height, "finished run"), Counter(undeployed["placement"].drop_nulls())
    whose = ", ".join(f"{count:,} of {value_label(policy)}" for policy, count in policies.most_common())
    said = f"Of {total}, {missed} missed an event, and {unplaced} left an operator undeployed"
    return f"{said}: {whose}." if whose else f"{said}."


def notes(results: Results) -> Iterator[str]:
    """What a reader must know before trusting the numbers."""
    yield from first_warnings(results.manifest["warnings"])
    runs = results.runs()
    if left_out := unjudged(results):
        claims = results.study.claims
        tabled = ", or no value in its table" * any(each.published == TABLE for each in claims)
        yield f"{left_out} of the study's {len(claims)} claims have no runs to judge by{tabled}."
    if runs["seed"].n_unique() == 1:
        yield "There is one seed, so there are no intervals. Add, for instance, seed=range(1,11)."
    yield from notes_on(runs)
    if results.manifest["tables"]["traffic"]["rows"]:
        yield (
            "With log.level=metrics no hop was logged, so causes do not tell the network's faults apart, and "
            "proximity events have none. A run's command for its replay repeats it in full."
        )
    for reason, count in reasons(results, runs).most_common():
        yield f"In {count:,} of the runs that delivered nothing, {reason}."
    for policy, count in stays(results, runs).items():
        yield f"In {count:,} of its runs, {policy} {STAYED}; those runs say little of how it places."
    if stalled := stalls(results, runs):
        run_id, stall = next(iter(stalled.items()))
        yield (
            f"{len(stalled):,} of the runs ended while events waited for a silent input; the table stalls "
            f"has them all. Run {run_id} ended with {stall}."
        )
