import json
import math
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from playwright.sync_api import expect, sync_playwright
from polars.testing import assert_frame_equal

from dcep import InputError, read, run, summarise
from dcep.api.parts import Passed
from dcep.api.values import run_values
from dcep.archive.reader import Archive
from dcep.study.overrides import as_override, parse_override

BRIEF = ["network=ideal", "workload.rounds=2", "scenario.drain_s=1"]
MIXED = """mobile_query=reactive network=ideal mobile_query.consumers=1 mobile_query.start_s=5
    workload.duration_s=10 continuous=true proximity=warning proximity.duration_s=5 query.text=A"""
ROWS = "import dcep, polars as pl\nclass Rows(dcep.Metric):\n table='nodes'\n def value(self): return "


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [[*BRIEF, "placement=optimal"], [*BRIEF, "scenario.range_m=1", "log.level=metrics"], MIXED.split()],
)
def test_a_result_is_what_the_command_gives(dcep, capsys, words):
    write("config/metric/rows.py", f"{ROWS}pl.len()")
    write("config/metric/most.py", f"{ROWS}pl.col('expected').max()".replace("nodes", "query_metrics"))
    write("config/metric/broken.py", f"{ROWS}1 / 0")
    _, printed, warned = dcep("run", *words, "--json", "--out", "command")
    result, archive = run(words), Archive("command")
    assert capsys.readouterr().err == warned == "".join(f"warning: {each}\n" for each in result.warnings)
    assert list(result.metrics.items()) == list(json.loads(printed).items())
    assert result.metrics["rows"] == archive.rows("nodes")
    assert (result.run_id, result.digest) == archive.table("runs").select("run_id", "digest").collect().row(0)
    for name in archive.names:
        assert_frame_equal(result.table(name), archive.table(name), check_exact=True)


@pytest.mark.slow
def test_a_result_outlives_its_folder_its_cache_and_its_process(dcep, project, monkeypatch):
    result = run(BRIEF, out="kept")
    explained, hops = dcep("explain", "kept")[1], Archive("kept").summary("messages")
    assert (result.cached, run(BRIEF).cached) == (False, True)
    run([*BRIEF, "seed=2"], out="kept")
    monkeypatch.chdir(project.parent)
    shutil.rmtree(project)
    result = pickle.loads(pickle.dumps(result))
    assert f"{result.explain()}\n" == explained
    assert result.explain().delays.height == result.metrics["true_positives"] > 0
    assert summarise(result, ["overhead_bytes"])["mean"].item() == result.metrics["overhead_bytes"]
    lazy, keyed = result.table("messages"), read(result, "messages")
    with pytest.raises(
        InputError, match=f"^run {result.run_id}: has no table 'mesages'; did you mean messages"
    ):
        result.table("mesages")
    del result
    assert lazy.collect().equals(hops)
    assert keyed.select(pl.col("seed").unique()).collect().item() == 1


def test_a_large_run_is_streamed_to_the_same_metrics(monkeypatch):
    held = run(BRIEF)
    assert run(BRIEF).metrics == held.metrics  # now unpacked from the cache
    shutil.rmtree("results")
    monkeypatch.setattr("dcep.api.kept.MAX_FRESH_ROWS", 100)
    assert run(BRIEF).metrics == held.metrics
    monkeypatch.setattr("dcep.api.kept.MAX_HELD_BYTES", 0)
    assert run(BRIEF).metrics == held.metrics


def test_edits_between_calls_are_seen():
    write("config/metric/rows.py", f"{ROWS}pl.len()")
    words = [*BRIEF, "scenario=mine"]
    with pytest.raises(InputError, match="unknown option 'mine'"):
        run(words)
    for nodes in 12, 13:
        write("config/scenario/mine.yaml", f"defaults: [lm_hd_rwp, _self_]\nnodes: {nodes}\n")
        assert run(words).metrics["rows"] == nodes
    write("config/metric/rows.py", f"{ROWS}pl.len() * 2")
    assert run(words).metrics["rows"] == 26


@pytest.mark.parametrize(
    "word", ["placement=heuristc", "scenario.nodes=-1", "seed=1,2", "query.text=A->", "x"]
)
def test_bad_input_has_the_message_of_the_command(dcep, word):
    with pytest.raises(InputError) as raised:
        run([word])
    assert f"error: {raised.value}" == dcep("run", word)[2]


def test_a_dict_holds_values_and_not_text():
    values = {
        "seed": np.int64(3),
        "buffer_s": math.inf,
        "linger_s": None,
        "scenario": {"trace": Path("a,b.csv"), "sink": "1_0", "sources": ("on", "null")},
        "faults.scripted": [{"kind": "crash", "at_s": np.float32(0.5)}],
    }
    assert repr(run_values(values, Passed())) == repr(
        {
            "seed": 3,
            "buffer_s": math.inf,
            "linger_s": None,
            "scenario.trace": "a,b.csv",
            "scenario.sink": "1_0",
        }
        | {"scenario.sources": ["on", "null"], "faults.scripted": [{"kind": "crash", "at_s": 0.5}]}
    )


@pytest.mark.parametrize(
    ("overrides", "error"),
    [({"seed=3": 1}, "expected a key"), ({"seed": sys}, "seed: expected a number"), ([3], "expected a dict")],
)
def test_what_is_no_override_is_refused(overrides, error):
    with pytest.raises(InputError, match=error):
        run(overrides)


_TEXTS = st.none() | st.text("a1 ,'\"\\$[é\n=.") | st.sampled_from(["null", "inf", "abc"])
_SCALARS = _TEXTS | st.booleans() | st.integers() | st.floats(allow_nan=False)


@settings(max_examples=30)
@given(st.lists(_TEXTS, min_size=1), st.lists(_SCALARS | st.lists(_SCALARS), min_size=1))
def test_values_reach_a_sweep_as_they_are(texts, others):
    for key, values in ("query.text", texts), ("buffer_s", others):
        assert repr(parse_override(as_override(key, values))) == repr((key, values))


@pytest.mark.slow
def test_it_shows_its_replay_in_a_sandbox_and_text_stays_text():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("a result was not tested in a browser: chromium is not on the PATH")
    name = "\"'><img src=x onerror=alert(1)>&lt;"
    write(f"config/query/{name}.yaml", "text: A")
    result = run({"query": name, "network": "ideal", "workload.rounds": 2})
    with sync_playwright() as playwright:
        tab, errors = (
            playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page(),
            [],
        )
        tab.on("console", errors.append), tab.on("pageerror", errors.append), tab.on("request", errors.append)
        tab.set_content(result._repr_html_())
        inside = tab.frame_locator("iframe")
        expect(inside.locator("canvas.map")).to_be_visible(timeout=30_000)
        expect(inside.locator("header")).to_contain_text(name)
        expect(tab.locator("code")).to_contain_text("<img src=x onerror=alert(1)>&lt;")
        assert tab.frames[1].evaluate("origin") == "null"
        assert (tab.locator("img").count(), errors) == (0, [])
