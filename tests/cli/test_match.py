"""`dcep match` and `dcep query`"""

import json

import pytest
from typer.testing import CliRunner

from dcep.cli.main import app
from dcep.errors import InputError

CLEAN = "time,stream,value,id\n1.5,A,40,x\n2,C,1,x\n3,A,35.5,y\n4.25,B,2,y\n"


def dcep(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def match(tmp_path):
    def run(query, content=CLEAN, *more):
        (tmp_path / "readings.csv").write_bytes(content.encode())
        return dcep("match", query, tmp_path / "readings.csv", *more)

    return run


def test_json_and_table(match):
    assert json.loads(match("A -> !C -> B", CLEAN, "--json").stdout) == [
        {"start_s": 3, "end_s": 4.25, "readings": [2, 3]}
    ]
    assert match("A -> B select each").stdout.split() == [
        "start_s",
        "end_s",
        "readings",
        "1.5",
        "4.25",
        "0",
        "3",
        "3",
        "4.25",
        "2",
        "3",
    ]
    assert json.loads(match("B -> A", CLEAN, "--json").stdout) == []


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Readings of May\n\n" + CLEAN.replace("time,stream,value,id", "Time, Stream, Value, ID"),
        CLEAN.replace("\n2,", "\n\n2,") + "\n\n",
    ],
)
def test_a_file_as_people_save_it(match, content):
    query = "A[value > 35.25] as a -> B as b where a.id == b.id"
    assert json.loads(match(query, content, "--json").stdout) == [
        {"start_s": 3, "end_s": 4.25, "readings": [2, 3]}
    ]


def test_unsorted_rows_keep_their_numbers(match):
    done = match("A -> B", "time,stream,value\n9,B,0\n0,C,0\n-1,A,0\n", "--json")
    assert json.loads(done.stdout) == [{"start_s": -1, "end_s": 9, "readings": [0, 2]}]
    assert "out of time order" in done.stderr


def test_window_edges_are_exact_in_decimal_and_calendar_times(match):
    for first, second in [
        ("0.1", "0.4"),
        ("1700000000.1", "1700000000.4"),
        ("2024-05-01T10:00:00.1", "2024-05-01T10:00:00.4"),
    ]:
        content = f"time,stream\n{first},A\n{second},B\n"
        found = [json.loads(match(f"A -> B within {ms}ms", content, "--json").stdout) for ms in (300, 299.99)]
        assert list(map(len, found)) == [1, 0]


def test_a_wide_table(match):
    found = json.loads(match("A[value > 1] -> B", "time,A,B\n1,0,5\n2,7,\n3,,5\n", "--json").stdout)
    assert [each["readings"] for each in found] == [[1, 2]]


@pytest.mark.parametrize("typed", ["Smoke", "smoke.", "\uff53moke"])
def test_text_that_is_nearly_the_query_s_is_a_warning(match, typed):
    done = match('A[kind == "smoke"]', f"time,stream,kind\n1,A,heat\n2,A,{typed}\n3,A,smoke\n", "--json")
    assert [each["readings"] for each in json.loads(done.stdout)] == [[2]]
    assert f"{typed!r} do not count as 'smoke'" in done.stderr


def test_a_placeholder_is_no_reading(match):
    content = "time,T\n0,6.0\n1,7.2\n2,-200\n3,-200\n4,8.3\n"
    with pytest.raises(InputError, match=r"readings.csv:4: .*missing=\[-200\]"):
        match("T[value < -5]", content)
    found = [match("T[value < -5]", content, f"missing={each}", "--json") for each in ("[-200]", "[]")]
    assert [len(json.loads(done.stdout)) for done in found] == [0, 2]


def test_readings_without_times_need_their_period(match):
    content = "reading,stream,value\n1,A,1\n3,B,2\n"
    with pytest.raises(InputError, match="option period_s"):
        match("A -> B within 3s", content)
    found = [match("A -> B within 3s", content, f"period_s={each}", "--json") for each in (1, 5)]
    assert [len(json.loads(done.stdout)) for done in found] == [1, 0]


def test_events_without_a_header(match):
    content = "00:00:00,A,28,x\n00:00:15,B,12,y\n00:00:30,B,4,x\n"
    with pytest.raises(InputError, match="option columns"):
        match("A -> B", content)
    query, columns = "A[value > 9] as a -> B as b where a.tag == b.tag", "{time:1,stream:2,value:3,tag:4}"
    found = json.loads(match(query, content, f"columns={columns}", "--json").stdout)
    assert found == [{"start_s": 0, "end_s": 30, "readings": [0, 2]}]


def test_an_absent_stream_is_a_warning(match):
    assert "no row is of stream 'Z'" in match("A -> Z").stderr


@pytest.mark.parametrize(
    ("query", "content", "message"),
    [
        ("A[value > 1]", CLEAN.replace("35.5", "hot"), r"readings.csv:4: .*'hot'"),
        ("A", CLEAN.replace("4.25", "soon"), r"readings.csv:5: .*'soon'"),
        ("A[humidity > 1]", CLEAN, "no columns are named 'humidity'"),
        ("A <> B", CLEAN, "no column for x"),
        ("A ->", CLEAN, r"expected a stream name.*\n  A ->\n      \^"),
    ],
)
def test_bad_input(match, query, content, message):
    with pytest.raises(InputError, match=message):
        match(query, content)


def test_estimated_rates_are_those_of_the_assumed_sources():
    done = dcep("query", "A[value > 75]{1} | B{4}", "--rate", "A=8", "--json")
    rates = [(each["in_per_s"], each["out_per_s"]) for each in json.loads(done.stdout)["operators"]]
    assert rates == [pytest.approx(pair, rel=0.05) for pair in [(8, 2), (1, 0.25), (2.25, 2.25)]]


def test_the_tree_is_drawn_with_a_file_s_rates(tmp_path):
    (file := tmp_path / "readings.csv").write_text("time,stream\n0,A\n1,C\n2,A\n4,B\n")
    assert dcep("query", "A -> !C -> B", "--readings", file).stdout.splitlines()[:5] == [
        "     in/s      out/s  operator",
        "        1       0.25  #3  #0 -> !#1 -> #2",
        "      0.5        0.5  ├─ #0  A",
        "     0.25       0.25  ├─ !#1  C",
        "     0.25       0.25  └─ #2  B",
    ]


@pytest.mark.parametrize("name", ["hs_lc", "query=hs_lc"])
def test_a_named_query_is_estimated_on_its_run_s_readings(name):
    assert json.loads(dcep("query", name, "--json").stdout)["selectivity"] == 40


def test_the_group_of_each_match_is_shown(match):
    table = "time,stream,producer,lane\n1,V,car1,1\n2,V,bus,1\n3,V,car1,1.0\n4,V,bus,\n5,V,bus,1\n"
    query = "V{2} group by producer, lane"
    assert match(query, table).stdout.splitlines() == [
        "start_s    end_s  producer  lane  readings",
        "      1        3  car1      1     0 2",
        "      2        5  bus       1     1 4",
    ]
    assert json.loads(match(query, table, "--json").stdout)[0]["group"] == {"producer": "car1", "lane": 1}


def test_producers_that_spell_one_number_get_a_warning(match):
    done = match("V{2} group by producer", "time,stream,producer\n1,V,1.1\n2,V,1.10\n")
    assert "1.1 and 1.10 are one number" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("leaf", ["A", "A[id < 10]"])
def test_assumed_sources_have_a_few_groups(leaf):
    (root,) = json.loads(dcep("query", f"{leaf}{{2}} group by id", "--json").stdout)["operators"]
    assert root["text"].endswith("group by id")
    assert root["out_per_s"] == pytest.approx(0.5 if leaf == "A" else 0.05, rel=0.1)
