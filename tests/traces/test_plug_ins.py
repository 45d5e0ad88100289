"""Trace formats of a user's own."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

from dcep import conform
from dcep.cep.needs import QueryDemand
from dcep.cep.splitting import compile_query
from dcep.errors import InputError
from dcep.study.project import create_project
from dcep.traces import replay
from dcep.traces.base import ReadOptions
from dcep.traces.reading import read_trace
from dcep.traces.recorded_readings import readings_in
from tests.support import config, warnings_of

WALKS = "b|0|0|0\n\nb|10|30|40\na|10|100|0\na|0|100|0\n"
TABLE = "node,time,x,y\na,0,0,0\na,10,5,0\nb,0,100,0\nb,10,100,0\n"
RUN = "scenario.trace=walks.txt", "scenario.sources=[a]", "query.text=A"
SPLIT = "for line in file: yield line.split('|')"


def write(read=SPLIT, name="piped", recognises="'|' in head.lines[0]", member="pass"):
    """`read` is line 9."""
    path = Path("config/format", f"{name}.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""import dcep, random, polars

class Mine(dcep.TraceFormat):
    {member}
    def recognises(self, head):
        return {recognises}

    def read(self, file):
        {read}
""")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walks.txt").write_text(WALKS)
    Path("table.csv").write_text(TABLE)
    write()


@pytest.mark.parametrize(
    "read",
    [
        SPLIT,
        "return [line.split('|') for line in file.text().split()]",
        "return polars.read_csv(file.bytes().replace(b'\\n\\n', b'\\n'), separator='|', has_header=False)",
        "return dcep.Samples(['b', 'a'], [0, 0, 1, 1], [0, 10, 10, 0], [0, 30, 100, 100], [0, 40, 0, 0])",
    ],
)
def test_positions(read):
    write(read)
    Path("walks.gz").write_bytes(gzip.compress(WALKS.encode()))
    recording = read_trace("walks.gz")
    assert (recording.format, recording.content.labels) == ("piped", ("a", "b"))
    assert recording.path_m == {"a": 0, "b": 50} and recording.content.position(1, 5) == (15, 20)


def test_a_folder_may_mix_readers():
    Path("folder").mkdir()
    Path("folder/one.txt").write_text("x|0|0|0\nx|10|3|4\n")
    Path("folder/two.csv").write_text("time,x,y\n0,0,0\n10,0,7\n")
    assert read_trace("folder").path_m == {"one": 5, "two": 7}
    assert set(config("scenario.trace=folder", "query.text=A").plug_ins["format"]) == {"piped"}


def test_a_file_that_is_no_valid_table_reaches_the_plug_ins():
    Path("quotes.txt").write_text("// a note\n" + '{"a": "b", "c": 1}\n' * 3)
    write("yield 'a', 0, 0, 0", recognises="True")
    assert read_trace("quotes.txt").format == "piped"
    write(recognises="False")
    with pytest.raises(InputError, match="a quote is out of place"):
        read_trace("quotes.txt")


def test_contacts():
    write("return [(10, 2, 0, 5), (2, 10, 4, 8), (3, 2, 1, 2)]", member="holds = 'contacts'")
    recording = read_trace("walks.txt")
    found = recording.content
    assert found.labels == ("2", "3", "10") and recording.warnings[0].startswith("1 contacts overlap")
    assert np.column_stack([found.a, found.b, found.start_s, found.end_s]).tolist() == [
        [0, 2, 0, 8],
        [0, 1, 1, 2],
    ]


def test_readings_reach_a_run_and_a_match():
    rows = [("B", 7, {"t": 1.5, "room": "lab"}), ("A", "1970-01-01T00:00:05", {"t": 3, "room": None})]
    write(f"return {rows}", member="holds = 'readings'")
    text = 'A[t > 2] -> B[room == "lab"] within 5s'
    expected = [(0, "A", {"t": 3}), (2e9, "B", {"t": 1.5, "room": "lab"})]
    matched = readings_in(Path("walks.txt"), ReadOptions(), QueryDemand([compile_query(text)]))
    assert [(each.time_ns, each.stream, each.attributes) for each in matched] == expected
    assert matched.start_ns == 5e9
    run = config("workload.trace=walks.txt", f"query.text={text}")
    with_values = [(*each[:2], each[2] | {"value": each[2]["t"]}) for each in expected]
    assert list(run.workload.samples(run.demand, 1)) == with_values and "piped" in run.plug_ins["format"]


@pytest.mark.parametrize("options", [[], ["format=piped"]])
def test_the_command_match_takes_a_plug_in(dcep, options):
    write("return [('A', 1, 5), ('B', 2, 0), ('B', 9, 0)]", member="holds = 'readings'")
    succeeded, out, _ = dcep("match", "A[value > 2] -> B within 3s", "walks.txt", *options)
    assert succeeded and out.split()[3:] == ["1", "2", "0", "1"]


@pytest.mark.parametrize(
    ("holds", "read", "message"),
    [
        ("positions", SPLIT, r"^bad.txt:3: format=piped: expected x .* 'nan' \(config/format/piped.py:8\)"),
        ("positions", "for l in file: yield 1, 0, int(l[4]), 0", r"^bad.txt:3: .*ValueError.*piped.py:9\)"),
        ("positions", "return [line.split('|') for line in file]", "^bad.txt: .*'nan' in row 2"),
        ("positions", "return [(1, 2, 3)]", r"expected \(node, time_s, x, y\), found \(1, 2, 3\)"),
        ("positions", "return [(1.5, 0, 0, 0)]", "label to be text or a whole number"),
        ("positions", "return [(1, 1e13, 0, 0)]", "time_s to be a number from"),
        ("positions", "return []", "found no positions"),
        ("positions", "pass", "expected rows of positions, found None"),
        ("positions", "return dcep.Samples('ab', [0], [0], [0], [0])", "index its 2 labels"),
        ("positions", "return dcep.Samples('a', [0], [0, 1], [0], [0])", "one length"),
        ("positions", "return dcep.Samples('a', [0], [0], [0], [91], True)", "latitude.*-90 to 90"),
        ("contacts", "yield 1, '1', 0, 1", "two different nodes"),
        ("contacts", "yield 1, 2, 5, 4", "not before the start"),
        ("readings", "yield 1, 2, 1e999", "finite number"),
        ("readings", "yield 1, 2, 2**60 + 1", "give it as text"),
        ("readings", "yield 1, 2, {'a b': 1}", "attribute's name"),
        ("readings", "return [(1, 2, {'a': 1}), (1, 3, {'a': 'ERR'})]", "both numbers and text"),
        ("places", "pass", "expected holds to be"),
    ],
)
def test_a_wrong_answer_is_refused(holds, read, message):
    write(read, member=f"holds = {holds!r}")
    Path("bad.txt").write_text("a|0|0|0\n\na|1|nan|0\n")
    with pytest.raises(InputError, match=message):
        read_trace("bad.txt")


def test_an_edit_reaches_the_id_and_both_caches(monkeypatch):
    monkeypatch.setenv(replay.CACHE_VARIABLE, "cache")
    ids = {config(*RUN).run_id(), config(*RUN, "scenario.format=piped").run_id()}
    write("for line in file: yield line.replace('100', '200').split('|')")
    for _ in "in memory", "on disk":
        for run in config(*RUN), config(*RUN, "scenario.format=piped"):
            assert run.run_id() not in ids and run.scenario.recording().content.position(0, 5) == (200, 0)
        replay._load.cache_clear()


def test_other_plug_ins_leave_a_run_alone_or_stop_it():
    before = config(*RUN).run_id()
    write("syntax error", "broken")
    write(name="other", recognises="False")
    assert config(*RUN).run_id() == before
    write(name="other")
    with pytest.raises(InputError, match="could be other or piped"):
        config(*RUN)


def test_no_plug_in_changes_what_a_built_in_reader_knows():
    run = "scenario.trace=table.csv", *RUN[1:]
    write("return [('a', 0, 9, 9), ('b', 0, 9, 9)]", "greedy", "True")
    write("syntax error", "broken")
    write(name="csv")
    among_them = config(*run)
    assert any("for the plug-in, give format=greedy" in each for each in warnings_of(*run))
    assert among_them.scenario.recording().path_m == {"a": 5, "b": 0}
    with pytest.raises(InputError, match="dcep has a format=csv of its own"):
        config(*run, "scenario.format=csv")
    shutil.rmtree("config")
    assert among_them.run_id() == config(*run).run_id() and not among_them.plug_ins


def test_a_reader_that_could_not_be_asked_or_found_is_named():
    with pytest.raises(InputError, match="did you mean piped"):
        read_trace("walks.txt", format="pipe")
    write(recognises="1 / 0")
    with pytest.raises(InputError, match=r"ZeroDivisionError.*config/format/piped.py:6"):
        read_trace("walks.txt")


@pytest.mark.slow
def test_a_pack_is_repeated_only_with_trust(dcep, monkeypatch, tmp_path):
    write(recognises=f"open({str(tmp_path / 'executed')!r}, 'w').close() is None")
    assert dcep("run", *RUN, "network=ideal", "workload.rounds=2", "--out", "one")[0]
    assert dcep("pack", "one", "--out", "one.zip")[0]
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    shutil.rmtree("../config")
    Path("../walks.txt").unlink()
    Path("../executed").unlink()
    replay._load.cache_clear()
    succeeded, out, _ = dcep("verify", "../one.zip", "--rerun", 1)
    assert succeeded and "format=piped" in out and not Path("../executed").exists()
    succeeded, out, _ = dcep("verify", "../one.zip", "--rerun", 1, "--trust")
    assert succeeded and "same rows" in out


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(
        "dcep.study.conformance._processes._in_a_process", lambda work, cases, *_: list(map(work, cases))
    )


def test_the_example_conforms(in_this_process):
    create_project(Path())
    assert "4 nodes" in conform("bus_log")


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"read": "yield 'a', 0, random.random(), 0"}, "not deterministic"),
        ({"recognises": "True"}, "claims traces/.*another format"),
        ({"recognises": "False"}, "does not recognise its own sample"),
        ({"read": "yield 'a', 0, None, 0"}, "expected x"),
    ],
)
def test_conformance_finds_a_flaw(in_this_process, flaw, message):
    write(**flaw)
    with pytest.raises(AssertionError, match=message):
        conform("format=piped", "trace=walks.txt")
