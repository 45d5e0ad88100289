import json

import pytest

from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.sim.run import checked
from dcep.study.definition import Request, load_study, own_request
from dcep.study.options import GROUPS, options
from dcep.study.overrides import as_overrides, parse_overrides, split_words
from dcep.study.plan import plan_study
from tests.support import config


def plan(*overrides):
    return plan_study(Study(title="test"), overrides)


@pytest.mark.parametrize(
    ("override", "values"),
    [
        ("seed=range(1,4)", [1, 2, 3]),
        ("buffer_s=range(0,0.9,0.3)", [0, 0.3, 0.6]),
        ("buffer_s=sort(range(0.6,1,0.1),reverse=true)", [0.9, 0.8, 0.7, 0.6]),
        ("buffer_s=0,1.5,inf", [0, 1.5, float("inf")]),
        ("query=glob(hs_*)", ["hs_hc", "hs_lc"]),
        ("scenario.sink=1_0,1.10,true,7,null", ["1_0", "1.10", "true", 7, None]),
        ("scenario.sources={A:1e3,B:car.1}", [{"A": "1e3", "B": "car.1"}]),
        ("constraints.pinned={2:1_0,4:1.10}", [{2: "1_0", 4: "1.10"}]),
        ("scenario.sink=choice(1_0,2,1.10)", ["1_0", 2, "1.10"]),
        ("scenario.sink=range(1_0,12)", [10, 11]),
        ("query.sink=1_0,1.10,7", ["1_0", "1.10", 7]),
        ("constraints.capacities={1_0:3,1.10:null,7:2}", [{"1_0": 3, "1.10": None, 7: 2}]),
        ("processing.speeds={1e3:1.5},{2:1e3}", [{"1e3": 1.5}, {2: 1000.0}]),
        (
            "queries.others=[{text:'A, 1.5 B',sink:1_0,start_s:1.5}]",
            [[{"text": "A, 1.5 B", "sink": "1_0", "start_s": 1.5}]],
        ),
        ("scenario.sources={A:'x',B:1_0}", [{"A": "x", "B": "1_0"}]),
        ("scenario.start_s=1.5,1.5:2", [1.5, "1.5:2"]),
        ("scenario.sources=[1,2]", [[1, 2]]),
        ("+scenario.sources={A:1,B:'x'}", [{"A": 1, "B": "x"}]),
        ("query.text=A[value > 3]{2} -> B within 5s", ["A[value > 3]{2} -> B within 5s"]),
        ("query.text='A & B','A | B'", ["A & B", "A | B"]),
        ("query.text=A & B,A | B", ["A & B", "A | B"]),
        ("scenario.trace=my traces/ø (1).ns2", ["my traces/ø (1).ns2"]),
    ],
)
def test_overrides(override, values):
    assert list(parse_overrides([override]).values()) == [values]


def test_overrides_in_one_string():
    text = """ seed=1,2  query.text="A & B",'A | B' scenario.sink_at=[1, 2] 'query.text=A -> B' """
    assert split_words(text) == [
        "seed=1,2",
        """query.text="A & B",'A | B'""",
        "scenario.sink_at=[1, 2]",
        "query.text=A -> B",
    ]


def test_a_grid():
    grid = plan("seed=1,2", "scenario.nodes=25,35,35.0", "placement=heuristic", "query.text=A & B")
    assert list(zip(grid.columns["scenario.nodes"], grid.columns["seed"], strict=True)) == [
        (25, 1),
        (25, 2),
        (35, 1),
        (35, 2),
    ]
    assert grid.swept == {"sweep": ["scenario.nodes"]}
    assert set(grid.columns["query"]) == {"custom"}


def test_a_key_goes_to_the_swept_options_that_have_it():
    grid = plan("scenario=lm_hd_chain,lm_hd_rwp", "scenario.speed=1,2")
    assert (
        grid.columns["scenario.speed"] == [None, 1, 2] and "does not apply to lm_hd_chain" in grid.warnings[0]
    )


def test_a_baseline_without_settings_gets_no_warning():
    grid = plan("adaptation=none,thesis", "adaptation.hold_s=0")
    assert len(grid.runs) == 2 and not grid.warnings


def test_interpolation():
    assert plan("scenario.drain_s=${scenario.warmup_s}", "scenario.warmup_s=5,6").columns[
        "scenario.drain_s"
    ] == [5, 6]


BY_CLASS = "cloud", "edge", "roadside", "vehicles"
NEEDS = {
    "radio": ["proximity=warning"],
    "proximity": ["proximity=warning", "query.text=warning"],
    "light": ["scenario=crossing"],
    **dict.fromkeys(
        ["cloud", "edge", "roadside"],
        ("scenario.classes={cloud:{count:1},edge_server:{count:1},roadside_unit:{at:[[9,9]]}}",),
    ),
    **dict.fromkeys(["jams", "braking", "slow"], ("scenario.sources={V:1}", "workload=telemetry")),
}


@pytest.mark.parametrize(("group", "option"), [(g, o) for g in GROUPS for o in options(g) if o != "trace"])
def test_every_option_builds_lists_all_its_keys_and_survives_json(group, option):
    built = config(f"{group}={option}", *NEEDS.get(option.partition("_")[0], ()))
    part = getattr(built, group)
    assert part.model_fields_set >= part.model_dump().keys()
    assert checked(json.loads(built.to_json())) == built


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["scenario.nodez=3"], "scenario.nodez: unknown key; did you mean nodes"),
        (["scenario=lm_hd_chain,lm_hd_rwp", "scenario.sped=1"], "scenario.sped: unknown key"),
        (["sed=3"], "sed: unknown key; did you mean seed"),
        (["seed.x=3"], "seed.x: seed has no keys"),
        (["placement=heuristic,heurstic"], "placement: unknown option 'heurstic'; did you mean heuristic"),
        (["placement=../query/ls_lc"], "placement: unknown option"),
        (["placement.kind=centralized"], "placement.kind: cannot be overridden"),
        (["scenario.speed=1,-1"], "scenario.speed: expected greater than or equal to 0, found -1"),
        (["scenario.speed=nan"], "scenario.speed: expected a finite number"),
        (["scenario.nodes=2.5"], "scenario.nodes: expected a valid integer"),
        (["scenario.nodes=5"], "scenario.nodes must be at least 7"),
        (["scenario.nodes=1000000"], "scenario.nodes: expected less than or equal to 100000"),
        (["network=aodv", "scenario.nodes=10000"], "scenario.nodes: 10,000 on 100 x 60 m have more than"),
        (["scenario.nodes=5001"], "scenario.nodes: network=olsr takes at most 5,000"),
        (["scenario.nodes=1000", "scenario.drain_s=1e6", "scenario.speed=0"], "nodes times seconds"),
        (["scenario.width_m=50"], "outside width_m"),
        (["buffer_s=-1"], "buffer_s: expected greater"),
        (["buffer_s=nan"], "buffer_s: expected greater"),
        (["seed=true"], "seed: expected a number"),
        (["seed"], "expected an override of the form KEY=VALUE"),
        (["seed=[1"], "seed: cannot read"),
        (["seed=shuffle(1,2)"], "seed: cannot read 'shuffle"),
        (["buffer_s=range(0,nan)"], "buffer_s: cannot read"),
        (["seed=range(0)"], "seed: 'range.0.' has no values"),
        (["seed=range(2000)", "buffer_s=range(2000)"], "at most 1,000,000 runs"),
        (["seed=${nothing}"], "seed: .*nothing"),
        (["query.text=A & "], "query.text: character 4: expected a stream name"),
        (["query.text=A & Z"], "no source produces stream 'Z'"),
        (["query.text=A[speed > 1]"], "no attribute 'speed'"),
        (["workload.rounds=1000000"], "at most 2,000,000 readings"),
        (["workload.period_s=1e6"], "may last at most"),
        (["scenario=trace"], "scenario.trace: expected the path"),
        (["scenario=trace", "scenario.trace=nowhere.ns2"], "nowhere.ns2: No such file"),
        (["log.beacons=true,false"], "cannot be swept"),
    ],
)
def test_bad_input_names_its_key(overrides, message):
    with pytest.raises(InputError, match=message):
        plan(*overrides)


@pytest.mark.parametrize("name", ["", "../up", ".cache", "a b", "papers", "distributed_placement"])
def test_a_sweep_cannot_take_any_name(name):
    with pytest.raises(InputError, match="name: "):
        own_request(name, [])


@pytest.mark.slow
def test_the_placement_study_covers_the_thesis():
    study = load_study(Request("test", base="distributed_placement"))
    planned = plan_study(study)
    assert len(study.claims) >= 12 and len(set(planned.columns["seed"])) >= 10
    runs = {
        sweep: sum(member[1:] == (sweep, "baseline") for member in planned.members) for sweep in study.sweeps
    }
    assert runs == {
        "placements": 3 * 6 * 20,
        "speed": 3 * 3 * 3 * 20,
        "density": 3 * 3 * 3 * 20,
        "adaptation": 2 * 2 * 2 * 2 * 20,
    }


@pytest.mark.slow
def test_a_study_can_be_narrowed_to_other_options_and_to_some_of_a_zip():
    zipped = ["query=ls_hc,hs_hc", "workload.period_s=5,1", "zip=[query,workload.period_s]"]
    study = Study(title="test", overrides=["placement=fermat", "placement.bounded=false", *zipped])
    (run,) = plan_study(study, ["placement=random", "query=hs_hc"]).runs
    assert json.loads(run.config)["workload"]["period_s"] == 1
    with pytest.raises(InputError, match=r"placement\.bounded: unknown key"):
        plan_study(study, ["placement=random", "placement.bounded=true"])


@pytest.mark.parametrize(
    "overrides",
    [
        [],
        ["buffer_s=${seed}"],
        ["scenario.trace=traces/setdest_30.ns2", "scenario.pick=random"],
        ["scenario.trace=traces/setdest_30.ns2", "scenario.nodes=9", "query=generated"],
        ["proximity=warning"],  # whose config has no key after `seed`
    ],
)
def test_a_further_seed_is_planned_as_it_would_be_alone(overrides):
    alone = [plan(*overrides, f"seed={seed}").runs[0] for seed in (1, 2, 3)]
    assert plan(*overrides, "seed=1,2,3").runs == alone
    assert alone[2][:2] == (config(*overrides, "seed=3").run_id(), config(*overrides, "seed=3").to_json())


def test_a_warning_that_only_a_further_seed_earns_is_given(tmp_path):
    rows = [f"{time},{node},{node},0" for node in range(8) for time in (0, 200 if node == 7 else 2000)]
    (tmp_path / "leaves.csv").write_text("\n".join(["time,node,x,y", *rows]))
    overrides = f"scenario.trace={tmp_path}/leaves.csv", "scenario.pick=random"
    alone = [plan(*overrides, f"seed={seed}").warnings for seed in range(12)]
    assert set(plan(*overrides, "seed=range(12)").warnings) == set().union(*alone) > set(alone[0])


@pytest.mark.parametrize(
    ("networks", "parts"),
    [("ideal", ["bounds"]), ("epidemic", ["olsr", "bounds"]), ("aodv,wired", ["aodv", "bounds"])],
)
def test_only_what_the_runs_use_is_compiled(networks, parts):
    assert plan(f"network={networks}").kernel == parts


@pytest.mark.parametrize("seed", ["1.5", "true", "two", str(2**63)])
def test_a_further_seed_is_checked_too(seed):
    with pytest.raises(InputError, match="seed"):
        plan(f"seed=2,{seed}")


def test_planning_writes_out_each_seeds_config_as_the_config_itself_would():
    plan = plan_study(Study(title="x"), ["seed=-3,1,70", "placement=heuristic,automatic", "buffer_s=0,inf"])
    configs = [config(*as_overrides(point)) for point in plan.points]
    assert [run[:2] for run in plan.runs] == [(each.run_id(), each.to_json()) for each in configs]
    assert plan.columns["seed"] == [-3, 1, 70] * 4
