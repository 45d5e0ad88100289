import json

import polars as pl
import pytest

from dcep.analysis import statistics
from dcep.analysis.measures import OF_BACKHAUL, OF_PROXIMITIES, OF_RANGES, OF_SOLVER, PERCENTILES, domain_of
from dcep.analysis.pairing import match
from dcep.analysis.selection import StoredInput, distinguishing_keys
from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.study.stopping import Until
from tests.archives import (
    CLAIM,
    MANY,
    build,
    copy,
    edit,
    edit_manifest,
    findings,
    forge,
    in_row,
    with_config,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def compared(dcep):
    def as_json(*arguments):
        done, out, message = dcep("compare", *arguments, "--json")
        assert done, message
        return json.loads(out, parse_constant=pytest.fail)

    return as_json


def test_an_archive_equals_its_summary(mine, tmp_path, compared):
    pack(Archive(mine), tmp_path / "summary", logs=False)
    found = compared(mine, tmp_path / "summary", "--metric", "all")
    assert found["pairs"] == found["equal_pairs"] == 12 and found["config"] == found["code"] == {}
    moved = {
        (result["metric"], result["difference"]) for result in found["results"] if result["difference"] != 0
    }
    unmeasured = (
        "selectivity_asked",
        "network_lifetime_s",
        "records",
        *OF_PROXIMITIES,
        *OF_RANGES,
        *OF_BACKHAUL,
        *OF_SOLVER,
        *PERCENTILES,
    )
    assert moved == {(name, None) for name in unmeasured}
    (warning,) = (warning for warning in found["warnings"] if "oracle" not in warning)
    assert warning.endswith("without its log, so it has no delay_p50_s, delay_p95_s, delay_p99_s")


def test_differences_are_paired_by_seed_within_each_config(mine, tmp_path, compared):
    theirs = build(tmp_path / "theirs", "scenario.nodes=35,25", "placement=topology_tree", "seed=4,3,1,2")
    found = compared(mine, theirs, "--metric", "overhead_bytes")
    assert found["config"]["placement"] == {"a": "centralized, heuristic", "b": "topology_tree"}
    assert found["unmatched"] == {"a": 0, "b": 2} and "only B has seed=4" in found["warnings"][0]
    assert len(found["results"]) == 4

    def values(folder, **keys):
        runs = Archive(folder).summary("runs").join(Archive(folder).summary("metrics"), "run_id")
        return runs.filter(pl.col("seed") < 4, **keys).sort("seed")["overhead_bytes"]

    for result in found["results"]:
        nodes = {"scenario.nodes": int(result["case"]["scenario.nodes"])}
        a, b = (
            values(mine, placement=result["case"]["placement"].split()[0], **nodes),
            values(theirs, **nodes),
        )
        _, low, high, _ = statistics.difference(
            dict(enumerate(b)), dict(enumerate(a)), 1, domain_of("overhead_bytes")
        )
        expected = [a.mean(), b.mean(), low, high, b.mean() / a.mean(), 3]
        assert [result[key] for key in ("a", "b", "low", "high", "ratio", "seeds")] == pytest.approx(expected)
        assert result["unlike"] == []


def test_across_a_key_of_one_archive(mine, compared):
    named = compared(mine, "--across", "placement=centralized,heuristic")
    assert named == compared(mine, "--across", "placement") and named["pairs"] == 6
    reverse = compared(mine, "--across", "placement=heuristic,centralized", "--where", "scenario.nodes=25")
    assert [-result["difference"] for result in reverse["results"]] == [
        result["difference"] for result in named["results"] if result["case"] == {"scenario.nodes": "25"}
    ]


@pytest.mark.parametrize(
    ("override", "unlike"),
    [
        ("buffer_s=2", []),
        ("scenario.range_m=25", ["links"]),
        ("scenario.speed=1", ["links", "movement"]),
        ("query.text=A | C", ["expected_events", "readings"]),
        ("query.sink=7", ["sinks"]),
    ],
)
def test_unlike_runs_are_marked_even_in_summaries(mine, tmp_path, compared, override, unlike):
    fixed = ["scenario.nodes=25", "scenario.connected_start=false"]
    for name, overrides in ("a", fixed), ("b", [*fixed, override]):
        pack(Archive(build(tmp_path / name, *overrides)), tmp_path / f"{name}.zip", logs=False)
    for sides in ("a", "b"), ("a.zip", "b"), ("a.zip", "b.zip"):
        found = compared(*(tmp_path / side for side in sides))
        assert set(found["results"][0]["unlike"]) >= set(unlike)
        assert (
            bool(unlike)
            == bool(found["results"][0]["unlike"])
            == ("Not like for like" in found["warnings"][0])
        )


def test_delay_is_also_compared_on_the_events_that_both_delivered(tmp_path, compared):
    a = build(tmp_path / "a", "scenario=lm_hd_chain")
    ends = Archive(a).table("expected").collect()["end_ns"]
    forge(a, "notifications", lambda rows: rows.with_columns(time_ns=ends + pl.Series([10**9, 9 * 10**9])))
    b = copy(a, tmp_path)
    forge(b, "notifications", lambda rows: rows.head(1).with_columns(pl.col("time_ns") + 10**9))
    (result,) = compared(a, b, "--metric", "common_delay_mean_s")["results"]
    assert (result["a"], result["b"], result["low"]) == (1, 2, None)


def test_one_query_of_several(many, compared):
    archive = Archive(many)
    runs = archive.summary("runs").select("run_id", "seed", "placement")
    queries = runs.join(archive.summary("query_metrics"), "run_id")
    first = (
        archive.table("notifications")
        .group_by("run_id", "query_id", "expected_id")
        .min()
        .drop_nulls("expected_id")
    )
    delays = first.join(archive.table("expected"), ["run_id", "query_id", "expected_id"]).collect()
    events = (
        runs.join(delays, "run_id")
        .with_columns(delay_s=(pl.col("time_ns") - pl.col("end_ns")) / 1e9)
        .pivot("placement", index=["seed", "query_id", "expected_id"], values="delay_s")
        .drop_nulls()
    )
    seen = set()
    for chosen in {}, {"query_id": 0}, {"query_id": 2}:
        options = [f"--query-id={id}" for id in chosen.values()]
        found = compared(many, "--across", "placement", *options)
        results = {result["metric"]: result for result in found["results"]}
        for side, placement in ("a", "centralized"), ("b", "heuristic"):
            sent = queries.filter(placement=placement, **chosen)["overhead_bytes"].sum() / 2
            delay = events.filter(True, **chosen).group_by("seed").mean()[placement].mean()
            assert results["overhead_bytes"][side] == sent
            assert results["common_delay_mean_s"][side] == pytest.approx(delay)
            seen |= {sent, delay}
    assert len(seen) > 9


def test_the_log_level_makes_no_difference(many, tmp_path, compared):
    found = compared(many, build(tmp_path / "totals", *MANY, "log.level=metrics"))
    assert found["pairs"] == found["equal_pairs"] == 4 and found["config"] == {}
    means = {
        name: [each["b"] for each in found["results"] if each["metric"] == name]
        for name in ("common_delay_mean_s", "delay_mean_s")
    }
    assert means["common_delay_mean_s"] == means["delay_mean_s"] != []


def test_a_generated_querys_text_goes_with_its_keys(tmp_path, compared):
    overrides = ["query=generated", "query.selectivity=4,8", "workload.duration_s=100", "seed=1,2"]
    folder = build(tmp_path / "generated", *overrides, small=False)
    found = compared(folder, "--across", "query.selectivity", "--metric", "selectivity_asked")
    assert found["config"] == {"query.selectivity": {"a": "4", "b": "8"}} and found["pairs"] == 2
    assert [(result["difference"], result["unlike"]) for result in found["results"]] == [
        (4, ["expected_events"])
    ]
    assert findings(folder, "ok", rerun=1).keys() >= {"configs", "metrics", "rerun"}


def test_a_studys_variants_are_named_and_can_be_chosen(mine, tmp_path, compared):
    variants = {"slow": {"title": "Slow", "overrides": ["buffer_s=9"]}}
    keys = ["scenario.nodes=25", "placement=centralized,heuristic"]
    study = build(tmp_path / "study", *keys, claims=[CLAIM], variants=variants)
    found = compared(study, "--across", "placement", "--metric", "expected")
    assert [result["case"]["variant"] for result in found["results"]] == ["baseline", "slow"]
    assert compared(study, mine, "--variant", "baseline")["equal_pairs"] == 2
    assert compared(study, mine, "--variant", "slow")["config"] == {"buffer_s": {"a": "9", "b": "inf"}}


def test_a_mapping_stands_for_its_keys(tmp_path, compared):
    folder = build(tmp_path / "costs", "processing.event_s_by_kind={leaf:0.1},{leaf:0.2,then:1}")
    found = compared(folder, "--across", "processing.event_s_by_kind")
    assert found["pairs"] == 1 and found["config"]["processing.event_s_by_kind.then"] == {"a": "–", "b": "1"}


@pytest.mark.parametrize(
    ("overrides", "options", "warning"),
    [
        ([], [], None),
        ([], ["--across", "placement"], None),
        (["buffer_s=2"], [], "Paired runs differ in buffer_s, placement,"),
        (["buffer_s=2"], ["--across", "placement"], "Paired runs also differ in buffer_s,"),
        (["buffer_s=2"], ["--across", "placement", "--across", "buffer_s"], None),
    ],
)
def test_a_second_difference_is_pointed_out(mine, tmp_path, compared, overrides, options, warning):
    theirs = build(tmp_path / "theirs", "scenario.nodes=25", "placement=topology_tree", *overrides)
    found = [text for text in compared(mine, theirs, *options)["warnings"] if text.startswith("Paired")]
    assert [text.partition(" which")[0] for text in found] == [warning] * bool(warning)


def test_runs_that_expect_nothing_are_alike(tmp_path, compared):
    folder = build(
        tmp_path / "none", "query.text=A[value > 1000]", "workload=periodic", "buffer_s=0,1", small=False
    )
    warnings = " ".join(compared(folder, "--across", "buffer_s")["warnings"])
    assert (
        "A and B: In 1 of 1 runs the query or the filters matched nothing" in warnings
        and "Not l" not in warnings
    )


def test_a_sweep_that_added_seeds(mine, tmp_path, compared, dcep):
    """Its intervals run narrow, and whoever reads them must be told."""
    keys = ["scenario.nodes=25,35", "placement=centralized,heuristic"]
    until = Until(metric="delivery_ratio", half_width=0.1, max_seeds=10)
    longer = build(tmp_path / "longer", *keys, "seed=range(1,6)")
    edit_manifest(longer, lambda manifest: manifest.update(warnings=[until.outcome(5, 0.05)]))
    found = compared(mine, longer)
    assert found["pairs"] == found["equal_pairs"] == 12 and "only B has seed=4, 5" in found["warnings"][0]
    assert found["warnings"][-1] == f"B: {until.outcome(5, 0.05)}"
    assert until.outcome(5, 0.05) in dcep("table", longer)[2]


def test_a_seed_with_nothing_to_measure_is_left_out_of_both_means(mine, tmp_path, compared):
    other = copy(mine, tmp_path)
    edit(other, "metrics", in_row(0, overhead_bytes=None))
    edit_manifest(other, lambda manifest: manifest["dependencies"].update(numpy="1.0"))
    found = compared(mine, other, "--metric", "overhead_bytes")
    first = found["results"][0]
    assert (
        first["seeds"] == 2
        and first["a"] == first["b"]
        and found["differing_metrics"] == ["overhead_bytes", "middleware_bytes"]
    )
    assert found["code"]["numpy"]["b"] == "1.0"
    assert all(text in " ".join(found["warnings"]) for text in ("does not match its digest", "code differs"))


def test_names_stay_text(mine, tmp_path, dcep):
    other, name = copy(mine, tmp_path), "=<script>\x1b[2J $x^$|"
    renamed = with_config(lambda config: config["placement"].update(name=name + config["placement"]["name"]))
    forge(other, "runs", lambda runs: renamed(runs.with_columns(placement=name + pl.col("placement"))))
    _, out, messages = dcep(
        "compare", other, mine, "--across", "placement", "--out", tmp_path / "report.html"
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and page.count('src="data:image/png') == 2
    assert "<script>" in out and "\x1b" not in out + messages
    assert "'=<script>" in dcep("compare", other, mine, "--across", "placement", "--format", "csv")[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "expected a second archive"),
        (["--across", "placment"], "did you mean placement"),
        (["--across", "seed"], "cannot compare across"),
        (["--across", "query"], "all have the same query"),
        (["--across", "placement=heuristic"], "A_VALUE,B_VALUE"),
        (["--across", "placement=heuristic,mine"], "there is centralized, heuristic"),
        (["--across", "placement", "--metric", "delay"], "unknown metric"),
        (["--across", "placement", "--query-id", "1"], "has a query 1"),
        (["--across", "placement", "--variant", "slow"], "no run was made under"),
        (["--across", "placement", "--where", "seed=1,2", "--where", "seed=3"], "there is 1, 2"),
        (["--across", "middleware=1,2"], "expected middleware alone"),
        (["--across", "placement", "--out", __file__], "only an earlier comparison"),
    ],
)
def test_bad_options(mine, dcep, options, cause):
    done, _, message = dcep("compare", mine, *options)
    assert not done and cause in message


def configs(*rows):
    """Each is named by its values."""
    return {" ".join(map(str, row.values())): {"seed": 1} | row for row in rows}


def pairs(*arguments):
    return sorted(pair for case in match(*arguments) for pair in case.pairs)


def test_an_options_own_keys_go_with_it_but_swept_ones_still_pair():
    a = configs(*({"scenario": "walk", "scenario.nodes": n, "scenario.step": 1} for n in (10, 20)))
    b = configs(*({"scenario": "grid", "scenario.nodes": n} for n in (20, 30)))
    assert pairs(a, b) == [("walk 20 1", "grid 20")]


def test_what_a_policy_chooses_for_itself_goes_with_it_unless_it_is_swept():
    pushing, pulling = {"placement": "a"}, {"placement": "b", "communication": "pull"}
    runs = configs(pushing, pulling)
    assert pairs(runs, runs, ["placement"], True) == [("a", "b pull")]
    runs = configs(pushing, pulling, pushing | {"communication": "pull"})
    assert pairs(runs, runs, ["placement"], True) == [("b pull", "a pull")]


def test_a_key_that_one_side_lacks_gives_a_case_per_value():
    a = configs({"placement": "p"}, {"placement": "q"})
    b = configs({"placement": "p"}, *({"placement": "q", "placement.alpha": alpha} for alpha in (1, 2)))
    assert [case.pairs for case in match(a, b)] == [[("p", "p")], [("q", "q 1")], [("q", "q 2")]]


def test_traces_match_by_content():
    a = configs({"scenario.trace": StoredInput("1", "x")}, {"scenario.trace": StoredInput("2", "y")})
    b = configs({"scenario.trace": StoredInput("2", "x")}, {"scenario.trace": StoredInput("3", "y")})
    assert pairs(a, b) == [("y", "x")]


def test_what_keeps_runs_apart_is_named():
    with pytest.raises(InputError, match="nearest differ in n"):
        match(configs({"n": 1}, {"n": 2}), configs({"n": 3}, {"n": 4}))
    with pytest.raises(InputError, match="no seed in common"):
        match(configs({"seed": 1}), configs({"seed": 2}))


def test_labels_tell_all_cases_apart():
    rows = [{"q": q, "q.text": q * 2, "hidden": hidden, "same": 0} for q in "ab" for hidden in (1, 2)]
    assert distinguishing_keys(rows, ["same", "q"]) == ["q", "hidden"]
    rows = [{"s.at.A": place, "s.at.B": place, "s.at.C": 0, "s.far": place} for place in (1, 2)]
    assert distinguishing_keys(rows, []) == ["s.far"]
    assert distinguishing_keys([row | {"s.far": 0} for row in rows], []) == ["s.at.A", "s.at.B"]
