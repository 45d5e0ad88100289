"""Runs a contest's guest alone, or a contest on a user's trace: tunes, evaluates and reports."""

from collections.abc import Sequence
from pathlib import Path

from dcep.analysis.claims import write_claims
from dcep.analysis.figures.study import write_figures
from dcep.analysis.losses import write_losses
from dcep.analysis.overview import write_overview
from dcep.analysis.results import Results
from dcep.analysis.spec import CONTESTANT, LABELS, Benchmark, Contestant, Study, Sweep
from dcep.analysis.wording import counted
from dcep.archive.writer import describe
from dcep.core.settings import choices, validated
from dcep.errors import InputError, warn
from dcep.locations import CACHE, OVERVIEW, REFERENCE, RESULTS
from dcep.scenario.mobility.trace import DEFAULT_STREAMS, Trace
from dcep.study.assemble import CLAIMED, assemble, check_free_for_study, clear_study
from dcep.study.busy_span import busy_span
from dcep.study.cache import claim_results, writing
from dcep.study.compose import composed
from dcep.study.contest import entered, only
from dcep.study.definition import load_study, own_request
from dcep.study.direct import simulate_plan
from dcep.study.grid import Grid
from dcep.study.options import options
from dcep.study.overrides import as_override, as_overrides, one_value_each, parse_override, parse_overrides
from dcep.study.plan import plan_grid
from dcep.study.report import write_report
from dcep.study.standing_rows import standing_rows
from dcep.study.tuning import chosen, tune

RECORDED = "recorded"  # the class of a user's trace
# A contestant chooses these for itself. Any other key is a condition, which must be the same for all.
_OWN_KEYS = (
    *("placement.", "communication", "adaptation", "migration"),
    *("objective.rates", "middleware.marker_interval_s"),
)


def load_contest(name: str, base: str, overrides: Sequence[str]) -> Study:
    study = load_study(own_request(name, [f"study={base}", *overrides]))
    if not study.contest:
        raise InputError(f"study: {base} has no contestants; see docs/own_study.md")
    return only(study, study.contested)


def _with_guest(study: Study, policy: str, overrides: Sequence[str]) -> tuple[Study, str]:
    """And its name."""
    rules = _rules(study)
    if policy not in options("placement"):
        raise InputError(f"placement: unknown option {policy!r}; {choices(policy, options('placement'))}")
    one_value_each(overrides)
    name = f"{policy}_guest" if policy in rules.contestants else policy
    guest = Contestant(family="guest", placement=policy, overrides=list(overrides))
    tuned = {each: own for each, own in rules.tuned.items() if each != name}
    return _changed(study, contestants=rules.contestants | {name: guest}, tuned=tuned), name


def join(
    name: str,
    base: str,
    policy: str | None,
    overrides: Sequence[str],
    cores: int,
    trace: str | None = None,
    against: Path | None = None,
    tuned: bool = True,
) -> Results:
    """Writes results/NAME. The archive has the runs that were simulated, and the report all contestants."""
    own = [word for word in overrides if policy and parse_override(word)[0].startswith(_OWN_KEYS)]
    common = [word for word in overrides if word not in own]
    study, changes = load_contest(name, base, common), Grid.parse(common).without(*LABELS)
    study = only(study, study.benchmarked).model_copy(update={"changes": list(overrides)})
    if trace:  # the user's start and end only bound the search
        study, changes = (
            _on_trace(study, trace, changes),
            changes.without("scenario.start_s", "scenario.end_s"),
        )
    others = list(_rules(study).contestants)
    study, guest = _with_guest(study, policy, own) if policy else (study, "")
    rules = _rules(study)
    running = list(rules.contestants) if trace else [guest]
    check_free_for_study(RESULTS / name)
    plan_grid(_with_only(study, running), changes | Grid({"seed": [1]}))  # refuses bad input at once
    claim_results(name)

    if not trace:
        standing = plan_grid(_with_only(study, others), changes)
        folders = [against] if against else [RESULTS / base, REFERENCE / base]
        stored = standing_rows(standing, folders, cores, base)
    if tuned:
        trials = tune(study, [each for each in running if each != rules.ours], changes, cores)
        study = _changed(study, tuned=rules.tuned | chosen(trials, rules.tuning))
    results = _evaluate(_with_only(study, running), changes, RESULTS / name, cores)
    if not trace:
        results = results.beside(stored, [run.id for run in standing.runs], study)
    with writing(name):
        write_figures(results)
        write_report(results)
    with writing(OVERVIEW):
        write_overview(RESULTS)
    return results


def _rules(study: Study) -> Benchmark:
    assert study.contest
    return study.contest


def _changed(study: Study, **keys: object) -> Study:
    return study.model_copy(update={"benchmark": _rules(study).model_copy(update=keys)})


def _with_only(study: Study, names: Sequence[str]) -> Study:
    own = entered(study, Grid({CONTESTANT: list(names)}))
    return own if study.reference in names else own.model_copy(update={"reference": None})


def _evaluate(study: Study, changes: Grid, folder: Path, cores: int) -> Results:
    plan = plan_grid(study, changes)
    warn(plan.warnings)
    failed = simulate_plan(plan, cores, folder.name)
    with writing(folder.name):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CLAIMED).touch()
        clear_study(folder)
        for stamp in folder.glob(".a*-*"):  # of a sweep of this name, whose results these are not
            stamp.unlink()
        assemble(plan, CACHE, folder, failed)
        describe(study, folder)
        write_claims(results := Results(folder))
        write_losses(results, cores)
    return results


def _on_trace(study: Study, trace: str, changes: Grid) -> Study:
    """With that as its only class. Contestants that sit out some classes sit this one out too."""
    rules, given = _rules(study), {"scenario": "trace", "scenario.trace": trace}
    reading = {key: values for key, values in changes.axes.items() if key.startswith("scenario.")}
    for key in (key for key, values in reading.items() if len(values) > 1):
        raise InputError(f"{key}: takes one value with --trace")
    plain = composed(given | {key: value for key, (value,) in reading.items()})["scenario"]
    span = busy_span(validated(Trace, plain))
    if len(span.partners) < len(DEFAULT_STREAMS):
        few = counted(len(span.partners), "node")
        warn([f"{trace}: all sources are on {few}, as no more can answer; try a longer scenario.range_m"])
    recast = {
        name: [as_override("scenario.sources", [span.recast(sources[0])])]
        for name, overrides in rules.workloads.items()
        if (sources := parse_overrides(overrides).get("scenario.sources"))
    }
    title = f"{Path(trace).name}: {span.length_s:,.0f} s from {span.start_s:.15g} s"
    sweep = Sweep(title=title, overrides=as_overrides(given | span.overrides()), workloads=recast)
    contestants = {name: each for name, each in rules.contestants.items() if each.classes is None}
    study = _changed(study, sweeps=[RECORDED], contestants=contestants)
    return study.model_copy(update={"sweeps": {RECORDED: sweep}})
