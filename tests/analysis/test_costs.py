"""Cost is never shown without delivery: on the static chain, with delivery ratios that the test chooses."""

import json
import re

import polars as pl
import pytest

import dcep as package
from dcep.analysis import shortfall
from dcep.analysis.measures import MEASURES, PARTS, costs_among
from dcep.analysis.names import value_label
from dcep.analysis.results import Results
from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.locations import ROOT
from tests.analysis.studies import analyse
from tests.archives import CLAIM, build, edit

pytestmark = pytest.mark.slow

FORMAT_1 = ROOT / "tests" / "archive" / "release_1" / "sweep.zip"
DELIVERED = {
    ("ls_lc", "centralized"): 1.0,
    ("ls_lc", "heuristic"): 0.9,  # just enough
    ("hs_lc", "centralized"): 0.5,
    ("hs_lc", "heuristic"): 0.44,
}
GRID = ["scenario=lm_hd_chain", "query=ls_lc,hs_lc", "placement=centralized,heuristic", "buffer_s=1,2"]
WORST, BOTH = {("hs_lc", "heuristic")}, {("hs_lc", "heuristic"), ("hs_lc", "centralized")}
FIGURE = {
    "caption": "",
    "measures": {"event_messages": "Events", "delay_mean_s": "Delay"},
    "x": "buffer_s",
    "columns": {"query": ["ls_lc", "hs_lc"]},
}


def lossy(folder, **study):
    build(folder, *GRID, **study)
    ratios = [DELIVERED[keys] for keys in Archive(folder).summary("runs").select("query", "placement").rows()]
    edit(folder, "metrics", lambda metrics: metrics.with_columns(delivery_ratio=pl.Series(ratios)))
    return analyse(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return lossy(tmp_path_factory.mktemp("costs") / "study", claims=[CLAIM | {"where": {"buffer_s": 1}}])


def read(folder, name):
    return pl.read_csv(folder / "figures" / f"{name}.csv")


def marked(data):
    return set(data.filter("underdelivers").select("query", "placement").rows())


def captions(folder):
    return {
        each["name"]: each["caption"] for each in json.loads((folder / "figures/captions.json").read_text())
    }


@pytest.mark.parametrize(
    ("deliveries", "marks"),
    [
        ([1, 0.9, 0.8999], [False, False, True]),
        ([0.1 + 0.2, 0.27], [False, False]),
        ([0.02, 0.01], [False, True]),
        ([0, 0], [True, True]),
        ([None, 1], [False, False]),  # nothing was due
    ],
)
def test_who_falls_short(deliveries, marks):
    assert shortfall.among(deliveries) == marks


@pytest.mark.parametrize("kind", ["line", "traffic"])
def test_a_cost_is_judged_within_its_panel(folder, kind):
    by_buffer, by_query = (package.plot(folder, "overhead", kind=kind, x=x) for x in ("buffer_s", "query"))
    assert (marked(by_buffer.data), marked(by_query.data)) == (WORST, BOTH)
    assert "under 90 %" in by_query.caption
    for query, placement, delivered in by_query.data["query", "placement", "delivery_ratio"].rows():
        assert delivered == DELIVERED[query, placement]


def test_only_costs_are_marked(folder):
    ratios = package.plot(folder, ["overhead", "delay"], kind="ratio", x="buffer_s").data
    assert set(ratios.filter("underdelivers")["metric"]) == {"overhead_messages"}
    assert marked(ratios) == WORST
    assert "90 %" not in captions(folder)["delivery_by_buffer_s"]


def test_a_studys_own_figures_are_marked_too(tmp_path):
    figures = {"means": FIGURE, "ratios": FIGURE | {"against": {"placement": "heuristic"}}}
    folder = lossy(tmp_path / "study", sweeps={"sweep": {"figures": figures}})
    assert marked(read(folder, "means")) == WORST
    assert marked(read(folder, "ratios")) == BOTH - WORST  # as the base falls short
    assert set(read(folder, "means").filter("underdelivers")["measure"]) == {"Events"}


def test_the_air_stands_beside_the_overhead(folder):
    data = read(folder, "overhead_by_buffer_s").filter(query="ls_lc", buffer_s=1, placement="centralized")
    run = package.read(folder, where=["query=ls_lc", "buffer_s=1", "placement=centralized"]).collect()
    messages, payload = run.select("overhead_messages", "overhead_bytes").row(0)
    # The ideal network adds the headers of UDP and IP to each hop, and sends nothing else.
    assert data["measure", "mean"].rows() == [
        ("Overhead (messages)", messages),
        ("On the air (bytes)", payload + 28 * messages),
    ]


def test_the_reports_table_marks_what_any_figure_does(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    (table,) = (
        each for each in page.split("<table>") if "<th>Overhead (messages)</th><th>On the air" in each
    )
    head, *rows = (re.findall("<t[dh][^>]*>([^<]*)", row) for row in table.split("<tr>")[1:])
    daggers = {
        (row[head.index("Query")], row[head.index("Placement")], column)
        for row in rows
        for column, cell in zip(head, row, strict=True)
        if "†" in cell
    }
    costs = "Overhead (messages)", "On the air (bytes)", "Resent copies, each once"
    assert daggers == {(*map(value_label, cell), cost) for cell in BOTH for cost in costs}
    assert "† delivers nothing, or under 90 %" in page.partition(table)[0].rpartition("<details>")[2]


def test_a_claim_about_a_cost_is_marked(folder):
    claims = pl.read_csv(folder / "claims.csv")
    assert [("hs_lc" in claim, short) for claim, short in claims["claim", "underdelivers"].rows()] == [
        (False, False),
        (True, True),
    ]


def test_dcep_table_marks_the_same(folder, dcep):
    means = package.summarise(folder)
    assert marked(means) == BOTH
    assert set(means.filter("underdelivers")["metric"]) == {
        "overhead_messages",
        "overhead_bytes",
        "air_bytes",
    }
    _, out, message = dcep("table", folder, "--metric", "air_bytes")
    assert out.count("†") == 4 and "under 90 %" in message
    assert dcep("table", folder, "--metric", "air_bytes", "--format", "latex")[1].count(r"\dag{}") == 4
    assert "†" not in "".join(dcep("table", folder, "--where", "query=ls_lc")[1:])


def test_dcep_compare_marks_the_side_that_falls_short(folder, dcep, tmp_path):
    command = "compare", folder, "--across", "placement=centralized,heuristic", "--where", "buffer_s=1"
    results = json.loads(dcep(*command, "--json")[1])["results"]
    short = [
        (each["case"]["query"], each["metric"], *each["underdelivers"])
        for each in results
        if each["underdelivers"]
    ]
    assert short == [("hs_lc", cost, "b") for cost in ("overhead_messages", "overhead_bytes", "air_bytes")]
    _, out, message = dcep(*command, "--out", tmp_path / "page.html")
    assert sum("†" in line and "hs_lc" in line for line in out.splitlines()) == 3
    assert "under 90 %" in out + message
    assert "A crossed cost is no saving" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("overhead", ["overhead_messages", "overhead_bytes"])
def test_the_drawn_parts_add_up(tmp_path, overhead):
    overrides = "network=olsr", "scenario.speed=1", "placement=centralized,topology_tree"
    data = package.plot(build(tmp_path / "study", *overrides), overhead, kind="traffic").data
    assert data["part"].str.starts_with("Acknowledgement").any()
    for total, *parts in data.group_by("placement").agg("mean")["mean"]:
        assert sum(parts) == total > 0


@pytest.mark.parametrize(
    "overrides",
    [
        ["network=olsr", "scenario.speed=1", "transport=adaptive,hop_by_hop,fixed_timer"],
        ["network=olsr", "scenario.speed=1", "adaptation=periodic", "placement=relaxation"],
        ["network=olsr", "placement=one_hop_neighbors", "faults.crash_every_s=100", "faults.crash_for_s=5"],
        ["network=epidemic", "scenario=hm_ld_ruins", "placement=automatic"],
        ["network=radio", "scenario=crossing", "proximity=warning"],
    ],
    ids=" ".join,
)
def test_each_total_is_the_sum_of_its_parts(tmp_path, overrides):
    runs = Results(build(tmp_path / "study", *overrides, small="proximity=warning" not in overrides)).runs()
    assert runs["overhead_messages"].min() > 0
    for total, parts in PARTS.items():
        known = runs.drop_nulls(parts)
        assert known.select(parts).sum_horizontal().to_list() == pytest.approx(known[total].to_list())


def test_what_no_policy_changes_is_no_cost():
    costs = costs_among(MEASURES)
    assert {"air_bytes", "energy_j", "ack_bytes"} <= costs and costs.isdisjoint(
        {"floor_bytes", "delay_mean_s"}
    )


def test_a_cost_that_was_not_measured_has_no_mark(folder, dcep):
    for command in ["table", folder], ["compare", folder, "--across", "placement"]:
        done, out, message = dcep(*command, "--metric", "network_lifetime_s")
        assert done and "†" not in out + message


def test_an_archive_of_format_1_has_no_air_rather_than_none_sent(tmp_path, dcep):
    assert package.read(FORMAT_1).select("air_bytes", "deployed").collect().rows() == [(None, None)] * 4
    assert package.summarise(FORMAT_1, ["air_bytes", "deployed"])["mean"].count() == 0
    assert "air_bytes" not in dcep("table", FORMAT_1)[1]
    pack(Archive(FORMAT_1), folder := tmp_path / "old")
    page = (analyse(folder) / "report.html").read_text(encoding="utf-8")
    assert "<th>Overhead (messages)</th>" in page and "On the air" not in page
