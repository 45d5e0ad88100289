import csv
import io
import re
import shutil
import subprocess
import sys
from math import inf
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import dcep as package
from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.locations import ROOT
from tests.archives import CLAIM, MANY, build, copy, edit, in_row

pytestmark = pytest.mark.slow

HOSTILE = [
    "=1+1",
    "a|b",
    "<i>x</i> &amp;",
    "*a* _b_ `c` ~~d~~",
    "[a](b) ![c](d)",
    r"\input{x}$^%#&\\",
    '"a", b',
]


def test_importing_dcep_loads_no_library():
    check = "import sys, dcep.cli.main; sys.exit('polars' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check]) == 0


def test_a_table_comes_lazily_with_its_runs_keys(mine):
    hops = package.read(mine, "messages", where=["scenario.nodes=35", "seed=range(1,3)"])
    assert isinstance(hops, pl.LazyFrame)
    keys = ["placement", "scenario.nodes", "seed"]
    counts = hops.filter(pl.col("attempts") > 0).group_by(keys).len().collect()
    stored = package.read(mine).filter(pl.col("scenario.nodes") == 35, pl.col("seed") < 3).collect()
    assert counts.height == 4 and sorted(counts.rows()) == sorted(
        stored.select(*keys, "overhead_messages").rows()
    )
    assert package.read(mine, "timings", where=["seed=1"]).collect()["cpu_s"].len() == 4
    assert package.read(mine, "claims").collect()["claim"][0].startswith(CLAIM["claim"])


def test_losses_come_with_their_runs_keys(mine, tmp_path):
    folder = shutil.copytree(mine, tmp_path / "copy")
    (folder / "losses.csv").unlink(missing_ok=True)
    with pytest.raises(InputError, match="dcep explain"):
        package.read(folder, "losses")
    ids = package.read(folder).collect()["run_id"]
    rows = [f"{id},too_late,no_route,2\n" for id in ids]
    (folder / "losses.csv").write_text("".join(["run_id,cause,root_cause,missed\n", *rows]))
    losses = package.read(folder, "losses", where=["seed=1"]).collect()
    assert losses.select("seed", "root_cause", "missed").rows() == [(1, "no_route", 2)] * 4
    with pytest.raises(InputError, match="only for the variant baseline"):
        package.read(folder, "losses", variant=None)


def test_other_assumptions_are_read_only_on_request(tmp_path):
    variants = {"slow": {"title": "Slow", "overrides": ["buffer_s=9"]}}
    folder = build(tmp_path / "study", "placement=centralized,heuristic", claims=[CLAIM], variants=variants)
    for variant, buffers in ("baseline", [inf]), ("slow", [9]), (None, [9, inf]):
        assert sorted(set(package.read(folder, variant=variant).collect()["buffer_s"])) == buffers
    means = package.summarise(folder, ["readings"], variant=None)
    assert means.select("variant", "seeds").rows() == [("baseline", 1)] * 2 + [("slow", 1)] * 2
    with pytest.raises(InputError, match="did you mean slow"):
        package.read(folder, variant="slwo")


def test_means_are_over_seeds_alone(mine):
    means, runs = package.summarise(mine, ["overhead_bytes"]), package.read(mine).collect()
    assert means.height == 4
    for row in means.iter_rows(named=True):
        own = runs.filter(**{key: row[key] for key in ("placement", "scenario.nodes")})["overhead_bytes"]
        low, high = stats.t.interval(0.95, 2, own.mean(), stats.sem(own) or 1e-30)
        assert row["mean"] == pytest.approx(own.mean()) and row["seeds"] == 3
        assert row["low"] <= max(low, 0) + 1e-6 and high <= row["high"] + 1e-6


def test_means_of_one_query(many):
    rows = package.read(many, "query_metrics").filter(query_id=1).collect()
    means = package.summarise(many, ["overhead_bytes"], query_id=1)
    assert dict(means.select("placement", "mean").rows()) == dict(
        rows.group_by("placement").agg(pl.col("overhead_bytes").mean()).rows()
    )
    assert (means["mean"] < package.summarise(many, ["overhead_bytes"])["mean"]).all()


def test_a_table_that_the_log_level_left_empty_does_not_pass_for_no_traffic(many, tmp_path):
    totals = build(tmp_path / "totals", *MANY, "log.level=metrics")
    for name in "messages", "contents":
        with pytest.raises(InputError, match=f"log.level=metrics kept no {name}"):
            package.read(totals, name)
    traffic = package.read(many, "traffic").collect()
    assert traffic.equals(package.read(totals, "traffic").drop("log.level").collect())
    assert traffic["bytes"].sum() == package.read(many).collect()["overhead_bytes"].sum()


def test_a_table_comes_with_its_caveats(mine, tmp_path, dcep):
    folder = copy(mine, tmp_path)
    assert "digest" not in dcep("table", folder)[2]
    edit(folder, "metrics", in_row(0, placed_in_time=False))
    done, _, warnings = dcep("table", folder, "--where", "seed=1", "--format", "latex")
    assert done and "metrics does not match its digest" in warnings
    assert (
        "In 1 of 4 runs placement was unfinished" in warnings
        and "4 of 4 runs the network is the oracle" in warnings
    )


def test_the_table_command(mine, dcep):
    events = pl.read_csv(io.StringIO(dcep("table", mine, "events", "--format", "csv")[1]), infer_schema=False)
    stored = Archive(mine).table("events").collect()
    assert [list(map(int, ids.split())) for ids in events["inputs"]] == stored["inputs"].to_list()
    assert len(dcep("table", mine, "--format", "markdown")[1].splitlines()) == 2 + 4
    assert "did you mean metrics" in dcep("table", mine, "metric")[2]


def test_csv_keeps_every_digit_and_runs_no_formula():
    frame = pl.DataFrame({"@name": HOSTILE, "value": -1 / 3})
    head, *rows = csv.reader(io.StringIO(package.format_table(frame, "csv")))
    assert head == ["'@name", "value"] and float(rows[0][1]) == -1 / 3
    assert [row[0] for row in rows] == ["'=1+1", *HOSTILE[1:]]


def test_markdown_renders_as_the_text_itself():
    text = package.format_table(pl.DataFrame({"a_b": [*HOSTILE, "two\nlines"]}), "markdown")
    cells = [
        token.children
        for token in MarkdownIt().enable(["table", "strikethrough"]).parse(text)
        if token.children
    ]
    assert [[(part.type, part.content) for part in parts] for parts in cells] == [
        [("text", original)] for original in ("a_b", *HOSTILE, "two lines")
    ]


def test_latex():
    frame = pl.DataFrame(
        {"a_b": [r"\input{x}$^%#&~", "[1] A -> B | C"], "n": [-1234.56, None], "m": [123456, 0]}
    )
    assert package.format_table(frame, "latex").splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"a\_b & n & m \\",
        r"\midrule",
        r"\textbackslash{}input\{x\}\$\textasciicircum{}\%\#\&\textasciitilde{} & $-$1235 & 123456 \\",
        r"{}[1] A -\textgreater{} B \textbar{} C & – & 0 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_the_examples_in_the_docs(mine, tmp_path, monkeypatch):
    docs = (ROOT / "docs" / "sharing.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    pack(Archive(shutil.copytree(mine, "results/mine")), Path("mine.zip"))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", docs, re.DOTALL):
        exec(example, names)
    stored = package.read(mine).group_by("placement").agg(pl.col("overhead_bytes").sum()).collect()
    expected = dict(stored.rows())
    assert (
        dict(names["by_polars"].rows())
        == names["by_pandas"].to_dict()
        == dict(names["by_duckdb"])
        == expected
    )
    assert names["latex"].count(r"\\") == 1 + 4
