"""`dcep tune` and `dcep benchmark`"""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import FormatOption, TableFormat
from dcep.errors import InputError, warn
from dcep.study.launch import CORES

Cores = Annotated[int, typer.Option(min=1, metavar="N", help="How many cores to use.")]
StudyName = Annotated[str, typer.Option("--study", metavar="NAME", help="One that has contestants.")]
STUDY = "policy_benchmark"


def _split(words: list[str] | None) -> tuple[list[str], list[str]]:
    """Names, and overrides."""
    return [each for each in words or [] if "=" not in each], [each for each in words or [] if "=" in each]


def tune(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME ...] [OVERRIDE ...]", help="Contestants or policies; by default, all."),
    ] = None,
    study: StudyName = STUDY,
    cores: Cores = CORES,
    format: FormatOption = TableFormat.text,
) -> None:
    """Tune a benchmark's contestants into config/tuning/STUDY.yaml, and print how each candidate did."""
    from dcep.analysis.tables import format_table
    from dcep.study import tuning
    from dcep.study.definition import tuning_file
    from dcep.study.grid import Grid
    from dcep.study.joining import load_contest

    names, overrides = _split(words)
    contest = load_contest("tuning", study, [*overrides, *[f"placement={','.join(names)}"] * bool(names)])
    assert contest.contest
    rules = contest.contest
    trials = tuning.tune(contest, list(rules.contestants), Grid.parse(overrides), cores)
    tuning.store(tuning.chosen(trials, rules.tuning), tuning_file(study))
    print(format_table(tuning.as_table(trials, rules.tuning), format), end="")
    print(f"wrote {tuning_file(study)}", file=sys.stderr)


def benchmark(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[POLICY] [OVERRIDE ...]", help="Your policy, and its settings."),
    ] = None,
    study: StudyName = STUDY,
    trace: Annotated[
        str | None, typer.Option(metavar="PATH", help="Run all contestants on a busy span of this trace.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="ARCHIVE", help="The others' results, in place of the study's.")
    ] = None,
    untuned: Annotated[bool, typer.Option("--untuned", help="Keep the settings as they are given.")] = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Of the folder in results/.")
    ] = None,
    cores: Cores = CORES,
) -> None:
    """Tune and run a policy alone, and rank it among the benchmark's stored results."""
    from dcep.analysis.benchmark.ranking import ranking
    from dcep.analysis.results import notes_on_failures
    from dcep.archive.schema import REPORT
    from dcep.study.joining import join

    policies, overrides = _split([word.removeprefix("placement=") for word in words or []])
    if len(policies) > 1 or not (policies or trace):
        raise InputError("expected one policy, or --trace PATH, as in `dcep benchmark halfway`")
    if trace and against:
        raise InputError("--against: with --trace all contestants run, so leave it out")
    parts = ["benchmark", *policies, *([Path(trace).stem] if trace else [])]
    name = name or re.sub(r"[^A-Za-z0-9_.-]", "_", "-".join(parts))[:100]
    results = join(name, study, next(iter(policies), None), overrides, cores, trace, against, not untuned)
    print(ranking(results))
    warn(list(notes_on_failures(results)))
    print(f"{results.source / REPORT} has the leaderboards", file=sys.stderr)
