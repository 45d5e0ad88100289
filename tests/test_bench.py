"""The table of `make bench`. Nothing is timed here."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("bench")


@pytest.mark.parametrize(
    ("row", "ending"),
    [
        ({"dcep": 1.25, "baseline": 500, "ratio": 400}, ["400", "a ratio of 400", "yes"]),
        ({"dcep": 5, "baseline": 2, "ratio": 0.5}, ["0.400", "a ratio of 0.5", "no"]),
        ({"dcep": 1.6, "baseline": 3.2, "at_most": 1.5}, ["2.00", "at most 1.5 s", "no"]),
        ({"dcep": 1, "ratio": 2}, ["", "a ratio of 2", "no"]),
        ({"dcep": 1}, ["", "", ""]),
    ],
)
def test_a_row_says_whether_its_target_is_met(bench, row, ending):
    assert bench.cells("name", importlib.import_module("harness").Row("figure", "s", **row))[-3:] == ending


def test_one_benchmark_replaces_only_its_own_rows(bench, tmp_path):
    def page_with(*rows):
        return f"Above.\n\n{bench.markdown([[*row, *[''] * 7] for row in rows])}\n\nBelow.\n"

    (page := tmp_path / "page.md").write_text(page_with())
    for name, figure in ("b", "old"), ("a", "kept"), ("b", "new"):
        bench.store(page, name, [[name, figure, *[""] * 7]], known=["a", "b"])
    assert page.read_text() == page_with(["a", "kept"], ["b", "new"])
