import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from dcep.cli.main import app
from dcep.errors import InputError
from dcep.scenario.links import links_in_range
from dcep.traces.reading import read_trace

# b shuttles to and from a at 1 m/s, so at a range of 10 m they meet in 10-30 s and 50-70 s. c leaves at 40 s.
SHUTTLE = """node,time,x,y
a,0,0,0
a,80,0,0
b@x,0,20,0
b@x,20,0,0
b@x,40,20,0
b@x,60,0,0
b@x,80,20,0
$c$,0,500,0
$c$,40,500,0
"""
FILES = {
    "shuttle.csv": SHUTTLE,
    "contacts.csv": "a,b,start,end\n1,2,5,9\n2,1,8,12\n1,3,20,20\n1,2,30,31\n",
    "sensors.csv": "time,mote_id,temperature\n0,1,20\n5,1,22\n5,2,30\n",
    "events.csv": "time,stream\n0,A\n5,B\n7,A\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def trace(*arguments):
    result = CliRunner().invoke(app, ["trace", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def info(*arguments):
    return json.loads(trace("info", *arguments, "--json").stdout, parse_constant=pytest.fail)


def test_a_mobility_class_worked_by_hand():
    facts = info("shuttle.csv", "--range", 10, "--at", "b@x@25", "$c$@41", "--at", "$c$@40")
    assert facts["path_m"] == {"$c$": 0, "a": 0, "b@x": 80}
    assert {(at["node"], at["t"]): at["x"] for at in facts["positions"]} == {
        ("b@x", 25): 5,
        ("$c$", 41): None,
        ("$c$", 40): 500,
    }
    assert facts["mobility"] == pytest.approx(
        {
            "over_s": 80,
            "mean_speed_mps": 80 / 200,
            "max_speed_mps": 1,
            "range_m": 10,
            "mean_degree": 2 * 40 / 200,
            "link_changes_per_s": 4 / 80,
            "mean_partitions": (3 * 20 + 2 * 20 + 2 * 20 + 1 * 20) / 80,
            "connected_fraction": 20 / 80,
            **dict.fromkeys(
                ["mean_contact_s", "median_contact_s", "mean_inter_contact_s", "median_inter_contact_s"], 20
            ),
        }
    )
    assert "mean_degree" in trace("info", "shuttle.csv").stdout


def test_contacts_and_readings():
    facts = info("contacts.csv")
    assert [facts[key] for key in ("nodes", "start_s", "end_s", "contacts", "contact_seconds")] == [
        3,
        5,
        31,
        3,
        8,
    ]
    assert facts["mobility"]["mean_inter_contact_s"] == 18
    assert info("sensors.csv")["attributes"] == {"temperature": {"min": 20, "mean": 24, "max": 30}}


def test_a_last_leg_that_is_all_of_the_movement_counts(tmp_path):
    starts = "".join(f"$node_({node}) set X_ {100 * node}\n$node_({node}) set Y_ 0\n" for node in (0, 1))
    (tmp_path / "away.ns2").write_text(starts + '$ns_ at 0 "$node_(1) setdest 1100 0 10"\n')
    mobility = info("away.ns2")["mobility"]
    assert (mobility["over_s"], mobility["mean_contact_s"]) == (100, 15)


def test_an_option_without_effect_is_warned_of():
    trace("convert", "shuttle.csv", "--out", "copy.parquet")
    assert "max_gap_s has no effect on the format dcep" in info("copy.parquet", "max_gap_s=9")["warnings"][-1]
    assert not any("no effect" in warning for warning in info("shuttle.csv", "max_gap_s=9")["warnings"])


def test_a_model_in_place_of_a_file():
    facts = info("scenario=random_walk", "scenario.speed=3")
    assert (
        facts["mobility"]["mean_speed_mps"] == pytest.approx(3 * 23 / 30)
        and facts["mobility"]["range_m"] == 20
    )


@pytest.mark.parametrize("name", FILES)
@pytest.mark.slow
def test_parquet_keeps_everything_and_a_plot_is_drawn(name, tmp_path):
    trace("convert", name, "--out", "copy.parquet")
    assert info("copy.parquet") == info(name) | {"format": "dcep"}
    trace("plot", name, "--out", "picture.png")
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_ns2_keeps_the_links_of_nodes_that_come_and_go(tmp_path):
    rows = [
        ("p", 0, 0),
        ("p", 90, 0),
        ("q", 10, 5),
        ("q", 20, 40),
        ("q", 20, 3),
        ("q", 30, 4),
        ("r", 25, -2),
        ("r", 60, 0),
    ]
    (tmp_path / "visits.csv").write_text(
        "node,time,x,y\n" + "".join(f"{n},{1.7e9 + t},{x},0\n" for n, t, x in rows)
    )
    warnings = trace("convert", "visits.csv", "--out", "visits.ns2").stderr
    assert "time 0 in visits.ns2 is 1700000000 s" in warnings and "absent" in warnings
    links = links_in_range(read_trace(tmp_path / "visits.ns2").content, 12, 100)
    seconds = np.column_stack([links.a, links.b, links.up_ns / 1e9, links.down_ns / 1e9]).round(6)
    assert seconds.tolist() == [[0, 1, 10, 12], [0, 1, 20, 30], [0, 2, 25, 60], [1, 2, 25, 30]]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (pl.col("time_s").reverse(), "by node and time"),
        (pl.col("x_m") * np.inf, "x_m is out"),
        (pl.lit("z").alias("node"), "enum"),
    ],
)
def test_an_edited_parquet_trace_is_checked(damage, cause):
    trace("convert", "shuttle.csv", "--out", "copy.parquet")
    metadata = {"dcep": pl.read_parquet_metadata("copy.parquet")["dcep"]}
    pl.read_parquet("copy.parquet").with_columns(damage).write_parquet("edited.parquet", metadata=metadata)
    with pytest.raises(InputError, match=rf"edited\.parquet: not a trace as dcep writes it: .*{cause}"):
        info("edited.parquet")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info shuttle.csv --at z@1", "no node 'z'"),
        ("info shuttle.csv --at a@soon", "expected NODE@TIME"),
        ("info contacts.csv --at 1@1", "has no positions"),
        ("info shuttle.csv dayfirst=true", "did you mean day_first"),
        ("info nowhere.csv", "nowhere.csv: No such file"),
        ("convert contacts.csv --out x.ns2", "needs positions"),
        ("convert shuttle.csv --out shuttle.csv", "is the trace itself"),
        ("plot shuttle.csv --out x.doc", "ends in .png"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        trace(*arguments.split())


def test_a_folder_is_one_node_a_file(tmp_path):
    (tmp_path / "walks").mkdir()
    (tmp_path / "walks" / "README.txt").write_text("Two walkers, a hundredth of a degree apart.")
    for name, latitude in ("walker10", 60.01), ("walker2", 60):
        (tmp_path / "walks" / f"{name}.csv").write_text(f"time,lat,lon\n0,{latitude},10\n9,{latitude},10\n")
    facts = info("walks", "--at", "walker2@5", "walker10@5")
    assert facts["labels"] == ["walker2", "walker10"]
    assert facts["positions"][1]["y"] - facts["positions"][0]["y"] == pytest.approx(1111.95, abs=0.01)


def test_every_public_file_gives_its_known_values(public_traces):
    cases = json.loads((public_traces / "expected.json").read_text())
    assert len(cases) == 18
    for case in cases:
        points = case.get("positions", [])
        facts = info(
            public_traces / case["file"],
            *(["period_s=5"] if case["format"] == "sensor" else []),
            *(word for p in points for word in ("--at", f"{p['node']}@{p['t']}")),
        )
        assert facts.get("positions", []) == [pytest.approx(point, abs=2e-6) for point in points]
        if "path_m" in case:
            facts["path_m"] = facts["path_m"][case.get("path_node", facts["labels"][0])]
        known = {key: value for key, value in case.items() if key not in ("file", "positions", "path_node")}
        assert {key: facts[key] for key in known} == pytest.approx(known, abs=2e-3), case["file"]


def test_a_server_that_stands_among_radios_is_no_ones_neighbour():
    alone = info("scenario=random_walk")
    beside = info("scenario=random_walk", "scenario.classes.edge_server.at=[50,30]", "--at", "edge@0")
    assert beside["mobility"] == alone["mobility"]
    assert (beside["nodes"], beside["positions"][0]["x"]) == (alone["nodes"] + 1, 50)
