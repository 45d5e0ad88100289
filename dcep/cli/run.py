"""`dcep run`"""

import json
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
    from dcep.analysis.diagnostics import STAYED, notes_on_places, reasons, stalls, stays
    from dcep.analysis.oracles import MARK, oracles_in
    from dcep.archive.reader import Archive
    from dcep.study.assemble import run_once

    metrics = run_once(overrides or [], out)
    archive = Archive(out)
    for policy in oracles_in(archive.summary("runs")):
        metrics = {"placement": policy + MARK} | metrics
    if as_json:
        print(json.dumps(metrics, indent=1))
    else:
        shown = _of_note(metrics)
        width = max(map(len, shown))
        for name, value in shown.items():
            print(f"{name:<{width}}  {_shown(value)}")
    explained = reasons(archive, archive.summary("metrics"))
    warn([f"nothing was delivered: {reason}." for reason in explained])
    warn([f"the run ended with {stall}." for stall in stalls(archive, archive.summary("runs")).values()])
    warn([f"{policy} {STAYED}." for policy in stays(archive, archive.summary("runs"))])
    warn(list(notes_on_places(archive.summary("metrics"))))
    if metrics["placed_in_time"] is False and not explained:
        warn(["placement was unfinished at the first reading. Is every source in reach (scenario.range_m)?"])
    if not metrics["expected"]:
        alone = archive.summary("runs")["query"].item() is None
        why = "no event is due to any subscriber" if alone else "the query matches nothing in this workload"
        warn([f"{why}, so there is nothing to deliver."])


def _of_note(metrics: dict[str, Any]) -> dict[str, Any]:
    """Without what the run had none of, which would push delivery and delay off the screen."""
    from dcep.analysis.measures import COUNTS, OF_PROXIMITIES, OF_RANGES

    absent = {name for name in COUNTS if metrics[name] == 0 and name not in _ALWAYS}
    for names in OF_PROXIMITIES, OF_RANGES:
        if metrics[names[0]] is None:
            absent.update(names)
    return {name: value for name, value in metrics.items() if name not in absent}


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else json.dumps(value).strip('"')
