"""`dcep run`"""

import json
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

import typer

from dcep.cli._options import Overrides
from dcep.errors import warn

_ALWAYS = ("expected", "true_positives", "false_positives", "duplicates")


def run(
    overrides: Overrides = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the archive.")] = Path(
        "results/run"
    ),
    as_json: Annotated[bool, typer.Option("--json", help="Print every metric, as JSON.")] = False,
) -> None:
    """Simulate one run into an archive, and print its metrics."""
    from dcep.analysis import diagnostics
    from dcep.analysis.applications import TITLES, has_application
    from dcep.analysis.metrics import application_metrics
    from dcep.analysis.oracles import MARK, oracles_in
    from dcep.archive.reader import Archive
    from dcep.study.single import run_once

    metrics = run_once(overrides or [], out)
    archive = Archive(out)
    runs, measured = archive.summary("runs"), archive.summary("metrics")
    for policy in oracles_in(runs):
        metrics = {"placement": policy + MARK} | metrics
    names = [has.name for has in has_application(measured) if has.item()]
    several = {
        name: application_metrics(archive.table, name).row(0, named=True) for name in names if names[1:]
    }
    if as_json:
        print(json.dumps(metrics | ({"applications": several} if several else {}), indent=1))
    else:
        _print(_side_by_side(metrics, several) if several else _listed(metrics))
    explained = diagnostics.reasons(archive, measured)
    of = " to the continuous queries" * bool(several)
    warn([f"nothing was delivered{of}: {reason}." for reason in explained])
    warn([f"the run ended with {stall}." for stall in diagnostics.stalls(archive, runs).values()])
    warn([f"{policy} {diagnostics.STAYED}." for policy in diagnostics.stays(archive, runs)])
    warn(list(diagnostics.notes_on_applications(measured)))
    if metrics["placed_in_time"] is False and not explained:
        warn(["placement was unfinished at the first reading. Is every source in reach (scenario.range_m)?"])
    for name, own in (several or {"": metrics}).items():
        if not own["expected"]:
            alone = own["deployed"] is None
            why = (
                "no event is due to any subscriber" if alone else "the query matches nothing in this workload"
            )
            warn([f"{f'{TITLES[name].lower()}: ' if name else ''}{why}, so there is nothing to deliver."])


def _listed(metrics: dict[str, Any]) -> list[list[str]]:
    """Without what the run had none of, which would push delivery and delay off the screen."""
    from dcep.analysis.measures import COUNTS, OF_PROXIMITIES, OF_RANGES

    absent = {name for name in COUNTS if metrics[name] == 0 and name not in _ALWAYS}
    for names in OF_PROXIMITIES, OF_RANGES:
        if all(metrics[name] is None for name in names):
            absent.update(names)
    return [[name, _shown(value)] for name, value in metrics.items() if name not in absent]


def _side_by_side(metrics: dict[str, Any], applications: dict[str, dict[str, Any]]) -> list[list[str]]:
    """A column for each application, and one for what is the whole run's."""
    from dcep.analysis.measures import COUNTS, SHARED, TRAFFIC

    rows = [[name, _shown(metrics[name])] for name in ("placement", "run_id") if name in metrics]
    rows.append(["", *applications, "whole run"])
    for name in list(next(iter(applications.values())))[1:]:
        whole = metrics[name] if name in (*TRAFFIC, *SHARED, "readings") else None
        values = [*(own[name] for own in applications.values()), whole]
        nothing = (None, 0) if name in COUNTS and name not in _ALWAYS else (None,)
        if any(value not in nothing for value in values):
            rows.append([name, *("–" if value is None else _shown(value) for value in values)])
    return rows


def _print(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else json.dumps(value).strip('"')
