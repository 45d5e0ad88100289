"""A project's own options and studies, its cache, and the dry run."""

import errno
import fcntl
import json
import math
import re
import resource
from pathlib import Path

import polars as pl
import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from dcep.analysis.claims import write_claims
from dcep.analysis.figures.study import write_figures
from dcep.analysis.losses import write_losses
from dcep.analysis.results import Results
from dcep.analysis.spec import Study
from dcep.analysis.statistics import Domain
from dcep.archive.writer import ArchiveWriter, describe
from dcep.core.files import size, write_text
from dcep.errors import InputError
from dcep.locations import CACHE, CONFIG
from dcep.study.assemble import assemble
from dcep.study.cache import JobFiles, cached_run, new_runs, prune_cache, writing
from dcep.study.definition import Request, load_experiment, load_study
from dcep.study.dry_run import estimate_cost
from dcep.study.failures import failed_runs
from dcep.study.options import merge_options
from dcep.study.plan import current_stage, plan_study
from dcep.study.project import create_project, usable_profile
from dcep.study.report import write_report
from dcep.study.stopping import HalfWidths, widest_intervals
from tests.support import BRIEF, config

QUICK = "network=ideal", BRIEF


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(tmp_path)


def write(name, text):
    path = Path("config", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def study(name):
    return load_study(Request(name, base=name))


def plan(*overrides):
    return plan_study(Study(title="test"), overrides)


@pytest.mark.slow
def test_the_example_and_the_packaged_traces_plan_in_a_project():
    assert set(plan_study(study("example")).columns["scenario"]) == {"courtyard"}
    assert all(Path(path).is_file() for path in plan_study(study("trace_example"), ["seed=1"]).inputs)


def test_init_replaces_no_file():
    Path("Snakefile").write_text("mine")
    Path("config/study/example.yaml").unlink()
    written, kept = create_project(Path())
    assert written == [Path("config/study/example.yaml")] and Path("Snakefile") in kept
    assert Path("Snakefile").read_text() == "mine"


def test_an_own_option_wins_inherits_and_is_pointed_out():
    write("scenario/lm_hd_rwp.yaml", "defaults: [_packaged_lm_hd_rwp, _self_]\nspeed: 3\n")
    write("config.yaml", "defaults: [_packaged_config, _self_]\nbuffer_s: 4\n")
    default, heir = config(), config("scenario=courtyard")
    assert (default.scenario.speed, default.scenario.nodes, default.buffer_s) == (3, 30, 4)
    assert (heir.scenario.speed, heir.scenario.nodes, heir.scenario.name) == (3, 35, "courtyard")
    assert "config/scenario/lm_hd_rwp.yaml replaces dcep's own file of that name" in plan().warnings


@pytest.mark.parametrize("name", ["bob's <b>yard", 'a "yard", $x', "2024", "null"])
def test_an_options_name_stays_text(name):
    Path("config/scenario/courtyard.yaml").rename(f"config/scenario/{name}.yaml")
    assert name in plan("scenario=glob(*,exclude=[trace,crossing,layout_*,*m_*])").columns["scenario"]


def test_a_profile_says_what_it_lacks():
    assert usable_profile("default") == Path("profiles/default")
    Path("profiles/slurm/config.yaml").write_text("executor: no-such\n")
    with pytest.raises(
        InputError, match=r"slurm/config.yaml: .* pip install snakemake-executor-plugin-no-such"
    ):
        usable_profile("slurm")
    with pytest.raises(InputError, match="--profile: expected a folder"):
        usable_profile("slrum")


def test_an_own_study_wins_and_inherits():
    packaged = study("distributed_placement")
    write("study/distributed_placement.yaml", "extends: distributed_placement\noverrides: [seed=7]\n")
    write(
        "study/heir.yaml", "extends: distributed_placement\nvariants: null\nsweeps: {speed: {title: Fast}}\n"
    )
    write("study/quick.yaml", "extends: ns3_validation\nseeds: 2\n")
    heir = study("heir")
    assert heir.overrides == [*packaged.overrides, "seed=7"] and heir.claims == packaged.claims
    assert heir.sweeps["speed"].title == "Fast" and heir.sweeps["speed"].x == "scenario.speed"
    assert packaged.variants and not heir.variants
    assert Request("quick", "quick").is_experiment and load_experiment(Request("quick", "quick")).seeds == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("scenario/own.yaml", "nodes: [1\n", "^config/scenario/own.yaml:2: "),
        ("scenario/own.yaml", "defaults: [own]\n", "^config/scenario/own.yaml: .*lists itself"),
        ("scenario/own.yaml", "defaults: [lm_hd_rp]\n", "^config/scenario/own.yaml: .*lm_hd_rp"),
        ("scenario/own.yaml", "- 1\n", "^config/scenario/own.yaml: "),
        ("scenario/own.yaml", "", "^config/scenario/own.yaml: "),
        ("study/own.yaml", "extends: own\n", "^config/study/own.yaml: extends: leads back"),
        ("study/own.yaml", "extends: exemple\n", "did you mean example"),
        ("study/own.yaml", "", "^config/study/own.yaml: expected a study's keys"),
    ],
)
def test_a_bad_file_is_named(name, text, message):
    write(name, text)
    with pytest.raises(InputError, match=message):
        study("own") if name.startswith("study") else config("scenario=own")


@pytest.mark.slow
def test_a_cut_off_run_is_simulated_again():
    [run] = plan(*QUICK).runs
    path = cached_run(CACHE, run)
    path.write_bytes(path.read_bytes()[:-30])
    assert new_runs([run]) == [run] and cached_run(CACHE, run) == path and not new_runs([run])


def test_a_table_that_does_not_fit_is_an_os_error_and_leaves_nothing():
    archive, limits = ArchiveWriter(Path("out")), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError):
            archive.write_summary("metrics", pl.DataFrame({"run_id": range(100_000)}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not any(Path("out").iterdir())


def test_the_failures_of_an_earlier_sweeps_batch_do_not_count():
    planned = plan()
    own = planned.runs[0].id
    write_text(JobFiles("test").outcome("batch"), json.dumps({own: ["ours"], "excluded": ["theirs"]}))
    assert list(failed_runs("test", planned)) == [own]


@pytest.mark.slow
def test_pruning_keeps_what_can_still_be_used():
    kept = cached_run(CACHE, plan(*QUICK).runs[0])
    stale = [CACHE / ("0" * 16) / "run.zip", kept.with_name(".killed.partial")]
    for path in stale:
        path.parent.mkdir(exist_ok=True)
        path.write_text("12345")
    assert prune_cache(dry_run=True) == prune_cache(dry_run=False) == 10
    assert kept.exists() and not any(path.exists() for path in stale)


@pytest.mark.slow
def test_the_dry_run_counts_and_weighs_the_new_runs_and_keeps_none():
    overrides = [*QUICK, "seed=range(4)"]
    first, *others = plan(*overrides).runs
    cached_run(CACHE, first)
    lines = "\n".join(estimate_cost("dry", overrides, cores=1))
    assert "4 runs, 3 of them new" in lines and new_runs([first, *others]) == others
    kilobytes = sum(size(cached_run(CACHE, run)) for run in others) / 1000
    assert float(re.search(r"([\d.]+) kB more", lines)[1]) == pytest.approx(kilobytes, rel=0.01)


def test_the_first_narrow_round_is_the_last():
    rule = ["until.metric=overhead_messages", "until.half_width=2", "until.max_seeds=40"]

    def plan_with(seeds):
        return plan_study(Study(title="test"), ["seed=range(5)", *rule], seeds)

    for runs, widest in (5, HalfWidths(1.0, math.inf)), (10, HalfWidths(2.0, 2.0)):
        planned, look = current_stage("test", plan_with)
        assert len(planned.runs) == runs
        look.parent.mkdir(parents=True, exist_ok=True)
        look.write_text(" ".join(map(str, widest)))
    planned, look = current_stage("test", plan_with)
    assert look is None and len(planned.runs) == 10 and "stopped at 10 seeds" in planned.warnings[0]


@pytest.mark.slow
def test_the_widest_interval_is_that_of_the_worst_point():
    rule = ["until.metric=overhead_messages", "until.half_width=1", "until.max_seeds=5"]
    planned = plan(*QUICK, "placement=centralized,heuristic", "seed=range(5)", *rule)
    assemble(planned, CACHE, Path("out"))
    overhead = pl.read_parquet("out/metrics.parquet")["overhead_messages"]
    narrow, wide = sorted(
        HalfWidths.of(list(own), Domain(0, reach=1)) for own in (overhead[:5], overhead[5:])
    )
    assert narrow.measured < wide.measured
    assert widest_intervals("overhead_messages", planned.swept, Path("out")) == pytest.approx(wide)


@pytest.mark.slow
@pytest.mark.parametrize(
    "chosen",
    [
        {"scenario": "hm_hd_avalanche", "placement": "automatic", "cep": "slack", "query": "generated"},
        {"mobile_query": "proactive", "network": "prophet"},
    ],
)
def test_options_are_merged_as_hydra_itself_would(chosen):
    with initialize_config_dir(str(CONFIG), version_base="1.3"):
        hydras = compose("config", [f"{group}={option}" for group, option in chosen.items()])
    assert merge_options(chosen)[0] == OmegaConf.to_container(hydras)


def test_options_of_one_shape_keep_their_own_keys_and_whatever_goes_by_their_names():
    for name, pause_s in ("near", 1), ("far", 2):
        write(f"scenario/{name}.yaml", f"defaults: [courtyard, _self_]\npause_s: {pause_s}\n")
    assert [config(f"scenario={name}").scenario.pause_s for name in ("near", "far")] == [1, 2]

    write("network/picky.yaml", "defaults: [ideal, _self_, {optional /extra@_global_: '${scenario}'}]\n")
    write("extra/far.yaml", "buffer_s: 7\n")
    assert [config(f"scenario={name}", "network=picky").buffer_s for name in ("near", "far")] == [math.inf, 7]


def test_a_missing_value_does_not_replace_an_inherited_one():
    write("scenario/own.yaml", "defaults: [courtyard, _self_]\nnodes: ???\npause_s: ${.nodes}\n")
    scenario = config("scenario=own").scenario
    assert (scenario.nodes, scenario.pause_s) == (35, 35)


def test_a_file_system_without_locks_stops_no_job(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)
    with writing("mine"):
        Path("done").touch()
    assert Path("done").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("without_figures")
def test_a_narrowed_study_says_which_claims_have_no_runs():
    narrowed = ["seed=1,2", "query=hs_lc", "scenario.nodes=30", "scenario.speed=0.25", *QUICK]
    small, folder = load_study(Request("small", "distributed_placement", narrowed)), Path("small")
    assemble(plan_study(small, narrowed), CACHE, folder)
    describe(small, folder)
    for step in write_claims, write_losses, write_figures, write_report:
        step(Results(folder))
    claims = pl.read_csv(folder / "claims.csv")
    assert claims.columns[:6] == ["claim", "published", "measured", "low", "high", "verdict"]
    assert claims.height == 12 and claims["verdict"].null_count() == 0
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert " ".join(narrowed) in report and re.search(
        r"\d+ of the study&#39;s \d+ claims have no runs", report
    )


def test_a_projects_file_may_include_or_replace_what_options_share():
    Path("config/network").mkdir(parents=True, exist_ok=True)
    Path("config/network/mine.yaml").write_text("defaults: [_carrying, _self_]\nkind: epidemic\n")
    Path("config/network/_carrying.yaml").write_text("defaults: [olsr, _self_]\nlifetime_s: 60\n")
    assert [config(f"network={name}").network.lifetime_s for name in ("mine", "prophet")] == [60, 60]
    Path("config/workload").mkdir(exist_ok=True)
    Path("config/workload/mine.yaml").write_text("defaults: [_sensors, _self_]\nkind: poisson\n")
    assert config("workload=mine").workload.duration_s == 600
