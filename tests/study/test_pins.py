"""A study's pins stand in for dcep's defaults."""

from pathlib import Path

from dcep.analysis.spec import Study
from dcep.study.definition import Request, load_study
from dcep.study.plan import plan_study
from tests.support import config


def plan(pins, *overrides, changes=()):
    return plan_study(Study(title="test", pins=pins, overrides=list(overrides)), changes)


def ids(planned):
    return [run.id for run in planned.runs]


def runs_of(*cases):
    return [config(*case.split()).run_id() for case in cases]


def test_a_pin_holds_only_for_the_runs_that_have_its_key():
    planned = plan(["placement.subscribe=false", "buffer_s=0"], "placement=centralized,heuristic")
    assert ids(planned) == runs_of(
        "placement=centralized placement.subscribe=false buffer_s=0", "placement=heuristic buffer_s=0"
    )
    assert not planned.warnings


def test_a_pinned_option_decides_which_keys_a_run_has():
    pins = ["transport=fixed_timer", "transport.window=4"]
    assert ids(plan(pins)) == runs_of("transport=fixed_timer")
    assert ids(plan(pins, "transport=hop_by_hop")) == runs_of("transport=hop_by_hop transport.window=4")


def test_pins_give_way_to_the_studys_overrides_and_to_the_users():
    pins = ["buffer_s=0", "workload.rounds=5"]
    assert ids(plan(pins, "buffer_s=1,2")) == runs_of(
        "buffer_s=1 workload.rounds=5", "buffer_s=2 workload.rounds=5"
    )
    assert ids(plan(pins, changes=["workload=poisson"])) == runs_of("buffer_s=0 workload=poisson")
    assert ids(plan(pins, changes=["workload.rounds=7"])) == runs_of("buffer_s=0 workload.rounds=7")


def test_an_heir_has_the_pins_of_what_it_extends_unless_it_replaces_or_drops_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path("config", "study")
    folder.mkdir(parents=True)
    (folder / "old.yaml").write_text("title: Old\npins: [buffer_s=0, workload.rounds=5]\n")
    for pins, expected in [
        ("", "buffer_s=0 workload.rounds=5"),
        (
            "pins: [workload.rounds=7, transport=fixed_timer]",
            "buffer_s=0 workload.rounds=7 transport=fixed_timer",
        ),
        ("pins: null", ""),
    ]:
        (folder / "heir.yaml").write_text(f"extends: old\n{pins}")
        assert ids(plan_study(load_study(Request("heir", "heir")))) == runs_of(expected)


def test_a_pin_that_no_run_has_is_pointed_out_unless_the_user_has_narrowed_the_study():
    assert plan(["bufer_s=0", "seed=3"]).warnings == ["pins: no run has the key bufer_s"]
    assert not plan(["workload.rounds=5"], changes=["workload=poisson"]).warnings


def test_pins_reach_the_keys_of_classes_and_of_the_backhaul_that_they_bring():
    pins, classes = (
        ["backhaul.wired.delay_s=0.5", "scenario.classes.cloud.speed=9"],
        "scenario.classes.cloud.count=1",
    )
    assert ids(plan(pins, classes)) == runs_of(" ".join([classes, *pins]))
    assert ids(plan(pins)) == runs_of("")
