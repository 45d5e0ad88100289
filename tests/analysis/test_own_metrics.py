"""Metric plug-ins, from a file to the report, and on a peer's machine."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from dcep import Metric, conform, read, summarise
from dcep.analysis.metrics.by_run import ByRun
from dcep.analysis.metrics.evaluation import columns
from dcep.analysis.spec import Study
from dcep.archive.reader import Archive
from dcep.core.parts import named
from dcep.errors import InputError
from dcep.locations import TEMPLATE
from dcep.study.conformance import metric as conformance
from dcep.study.definition import Request, load_study
from dcep.study.metrics import loaded, metric_sources
from dcep.study.plan import plan_study
from dcep.study.stopping import widest_intervals
from tests.analysis.studies import analysed
from tests.archives import SMALL, build, edit_manifest, findings, forge, in_row

FAIRNESS = TEMPLATE / "config/metric/fairness.py"
MARK = "open('executed', 'w').close()"
CLAIM = {"claim": "Fair", "sweep": "sweep", "metric": "fairness", "statistic": "mean", "published": 0.5}


def write(name="own", value="pl.len()", members="table = 'air'", rows=None, top=""):
    """Its class is on line 4, `value` on line 6, and `rows` on line 8."""
    Path("config/metric").mkdir(parents=True, exist_ok=True)
    Path(f"config/metric/{name}.py").write_text(
        f"import polars as pl\nfrom dcep import Metric\n{top}\nclass Own(Metric):\n    {members}\n"
        f"    def value(self):\n        return {value}\n"
        + f"    def rows(self, tables):\n        return {rows}\n"
        * bool(rows)
    )


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


LOG = {
    "runs": {"run_id": ["a", "b", "c"], "config": ["{}", '{"log": {"level": "metrics"}}', "{}"]},
    "air": {
        "run_id": [*"aaaa", *"bb", *"cc"],
        "node": [0, 1, 2, 3, 0, 1, 0, 1],
        "bytes": [1, 2, 3, 0, 2**40, 2**40, 0, 0],
    },
    "nodes": {"run_id": [*"aabbcc"], "node": [0, 1] * 3, "sink": [False, True] * 3},
    "messages": {"run_id": ["a", "a"], "bytes": [5, 7]},
    "metrics": {
        "run_id": [*"abc"],
        "overhead_bytes": [9, 8, 7],
        "summary_bytes": [1, 1, 1],
        "true_positives": [2, 0, None],
    },
}


def computed():
    (source,), _ = metric_sources()
    return columns([loaded(source)], ByRun(lambda name: pl.LazyFrame(LOG[name])))[0]


@pytest.mark.parametrize("window", [1, 3, 5, 100])
def test_jains_index_counts_silent_nodes_however_the_table_is_cut(window, monkeypatch):
    monkeypatch.setattr("dcep.analysis.metrics.by_run.WINDOW_ROWS", window)
    shutil.copytree(FAIRNESS.parent, "config/metric")
    assert computed().values == [36 / (4 * 14), 1, None]


@pytest.mark.parametrize(
    ("parts", "values", "warning"),
    [
        (
            {
                "value": "pl.col('bytes').sum()",
                "rows": "tables('air').join(tables('nodes'), on='node').filter('sink')",
            },
            [2, 2**40, 0],
            "",
        ),
        (
            {
                "value": "pl.col('middleware_bytes') / pl.col('true_positives')",
                "members": "table = 'metrics'",
            },
            [4, None, None],
            "",
        ),
        ({"value": "pl.col('bytes').filter(pl.col('bytes') == 3)"}, [3, None, None], ""),
        ({"members": "table = 'messages'"}, [2, None, None], "null in 1 of 3 runs, as there are no rows"),
        (
            {"members": "table = 'messages'; if_empty = 0"},
            [2, None, 0],
            "log.level=metrics leaves the table messages",
        ),
        (
            {"members": "table = 'air'; upper = 3"},
            [None, 2, 2],
            "found 4 (config/metric/own.py:6). It fails in 1 of 3",
        ),
    ],
)
def test_a_run_has_its_own_value_or_null(parts, values, warning):
    write(**parts)
    said = " ".join((column := computed()).warnings())
    assert column.values == values and warning in said and bool(said) == bool(warning)


@pytest.mark.parametrize(
    ("parts", "message", "line"),
    [
        ({"value": "pl.col('byte').sum()"}, "ColumnNotFoundError", 6),
        ({"rows": "tables('air').filter(pl.col('nod') > 0)"}, "ColumnNotFoundError", 8),
        ({"rows": "tables('air').select('nod').collect()"}, "ColumnNotFoundError", 9),
        ({"rows": "tables('node')"}, "did you mean nodes?", 8),
        ({"rows": "[]"}, "expected a polars frame", 8),
        ({"value": "1 / 0"}, "ZeroDivisionError", 7),
        ({"value": "3"}, "expected a polars expression", 6),
        ({"value": "pl.col('bytes')"}, "expected one number for a run, found 4", 6),
        ({"value": "pl.col('run_id').first()"}, "expected a number, found String", 6),
    ],
)
def test_a_failure_names_its_line(parts, message, line):
    write(**parts)
    error = computed().failures["a"]
    assert message in error and f"config/metric/own.py:{line})" in error


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        *(({"name": name}, "of its own") for name in ("delivery_ratio", "seed", "buffer_s", "sweep")),
        ({"name": "my-own"}, "letters, digits"),
        ({"members": "table = 'air'; lower, upper = 1, 0"}, "in that order"),
        ({"members": "table = 'air'; label = 'a\\nb'"}, "a line of text"),
        ({"members": "label = 'a'"}, "expected a `table`"),
        ({"members": "table = 'air'; share: float"}, "a valid default"),
    ],
)
def test_a_bad_name_or_declaration_is_refused(parts, message):
    write(**parts)
    with pytest.raises(InputError, match=message):
        computed()


def test_a_built_in_metric_is_of_the_same_family():
    log = ByRun(lambda name: pl.LazyFrame(LOG[name]))
    assert columns([named(Metric, "middleware_bytes")], log)[0].values == [8, 7, 6]


@pytest.mark.slow
def test_a_study_that_needs_a_metric_tries_it_before_simulating():
    study, words = Study(title="t", claims=[CLAIM | {"metric": "own"}]), [*SMALL, "network=ideal"]
    write(rows="tables('air').head(tables('nodes').collect()['node'][0])")  # which only needs rows
    first = plan_study(study, words)
    write(members="table = 'messages'")
    second = plan_study(study, words)
    assert first.runs == second.runs and first.digest() != second.digest()
    with pytest.raises(InputError, match="the study needs it, but log"):
        plan_study(study, [*words, "log.level=metrics"])
    write(value="pl.col('byte').sum()")
    until = ["seed=range(5)", "until.half_width=1", "until.max_seeds=5"]
    with pytest.raises(InputError, match=r"own\.py:6"):
        plan_study(Study(title="t"), [*words, *until, "until.metric=own"])
    with pytest.raises(InputError, match="did you mean own"):
        plan_study(Study(title="t"), [*words, *until, "until.metric=owm"])
    Path("config/study").mkdir()
    Path("config/study/s.yaml").write_text("title: t\noverhead: owm")
    with pytest.raises(InputError, match="did you mean own"):
        load_study(Request("s", "s"))


@pytest.fixture(scope="module")
def authored(tmp_path_factory):
    """A report with the example, a cost that leaves a mark when it is executed, and two broken metrics."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("author"))
        write(
            "hops", f"{MARK} or pl.col('messages').sum()", "table = 'traffic'; cost = True; label = '=$<b>$'"
        )
        write("lazy", "pl.col('byte').sum()")
        write("unloadable", top="import nothing_of_the_kind")
        shutil.copy(FAIRNESS, "config/metric")
        overrides = [*SMALL, "network=ideal", "placement=centralized,heuristic", "seed=1,2"]
        return analysed(folder / "archive", {"title": "t", "overrides": overrides, "claims": [CLAIM]})


@pytest.mark.slow
def test_they_are_stored_drawn_and_judged_and_broken_ones_take_nothing_with_them(authored):
    metrics, archive = read(authored).collect(), Archive(authored)
    for run in metrics.iter_rows(named=True):
        sent = archive.table("air").filter(run_id=run["run_id"]).collect()["bytes"].to_list()
        assert len(sent) == 30 and run["hops"] == run["overhead_messages"] and run["lazy"] is None
        assert run["fairness"] == pytest.approx(sum(sent) ** 2 / (30 * sum(each**2 for each in sent)))
    page = (authored / "report.html").read_text()
    assert "lazy.py:6" in page and "unloadable.py:3" in page and "=$&lt;b&gt;$" in page and "$<b>" not in page
    drawn = pl.read_csv(authored / "figures/metric_fairness_by_placement.csv")
    means = metrics.group_by("placement", maintain_order=True).agg(pl.mean("fairness"))["fairness"].to_list()
    assert (
        drawn["mean"].to_list() == pytest.approx(means) and 0 <= drawn["low"].min() < drawn["high"].max() <= 1
    )
    costs = pl.read_csv(authored / "figures/metric_hops_by_placement.csv")
    assert "underdelivers" in costs and costs["measure"][0] == "'=$<b>$"
    claims = pl.read_csv(authored / "claims.csv")
    assert claims["measured"].to_list() == pytest.approx(means) and claims["accepted_high"][0] == 0.6
    swept = archive.manifest["swept"]
    assert 0 < widest_intervals("fairness", swept, authored).measured <= 1
    assert str(widest_intervals("lazy", swept, authored).measured) == "nan"


@pytest.mark.slow
def test_a_peer_reads_them_as_data_and_recomputes_them_only_with_trust(authored, dcep):
    write("later", top=MARK)
    dcep("pack", authored, "--out", "a.zip", "--summary")
    assert (
        "fairness" in dcep("table", "a.zip")[1] and dcep("compare", authored, "a.zip", "--metric", "hops")[0]
    )
    assert "made without later" in dcep("table", "a.zip", "--metric", "later")[2]
    assert "did you mean fairness" in dcep("table", "a.zip", "--metric", "fairnes")[2]
    for option in ("--query-id", 0), ("--application", "continuous"):
        assert "one value for a whole run" in dcep("table", authored, "--metric", "hops", *option)[2]
    assert "a.zip/plug_ins/metric/hops.py" in findings("a.zip", "unchecked", rerun=1)["metrics"]
    assert not Path("executed").exists()
    assert "with fairness, hops, lazy" in findings(authored, "ok", "metrics", trusted=True)["metrics"]
    assert Path("executed").exists()


@pytest.mark.slow
def test_a_forged_value_or_bound_fails_with_trust(authored):
    folder = shutil.copytree(authored, Path("copy"))
    forge(folder, "metrics", in_row(0, hops=1))
    failed = findings(folder, "failed", run_ids=[read(folder).collect()["run_id"][0]], trusted=True)
    assert "differs in hops" in failed["metrics"] and "differs in hops" in failed["rerun"]
    edit_manifest(folder, lambda manifest: manifest["metrics"]["fairness"].update(upper=0.01))
    assert "its source says 1.0" in findings(folder, "failed", "metrics", trusted=True)["metrics"]
    with pytest.raises(InputError, match="passes the manifest's bounds"):
        summarise(folder)


@pytest.mark.slow
def test_compare_says_if_the_source_differs(authored, dcep):
    write("fairness", "pl.len() / 100")
    other = build(Path("other"), "placement=heuristic", "log.level=metrics")
    _, out, err = dcep("compare", authored, other, "--json")
    assert "Not the same metric: fairness" in err and "metric=fairness" in json.loads(out)["code"]
    assert "other was made without hops" in dcep("compare", authored, other, "--metric", "hops")[2]


@pytest.mark.slow
def test_a_class_from_a_cell_is_computed_from_the_log(mine):
    cell = {"__name__": "a_cell", "Metric": Metric, "pl": pl}
    text = "class SentBytes(Metric):\n table = 'air'\n lower = 0\n def value(self): return pl.col('{}').sum()"
    exec(compile(text.format("bytes"), "<cell>", "exec"), cell)
    found = summarise(mine, [cell["SentBytes"], "air_bytes"], where=["scenario.nodes=35"])
    own, built_in = (found.filter(metric=name)["mean"].to_list() for name in ("sent_bytes", "air_bytes"))
    assert own == built_in and len(own) == 2
    exec(compile(text.format("byte"), "<cell>", "exec"), cell)
    with pytest.raises(InputError, match=r"ColumnNotFoundError.*<cell>:4"):
        summarise(mine, [cell["SentBytes"]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"value": "pl.lit(random.random())", "top": "import random"}, "in a run alone, and then"),
        ({"members": "table = 'air'; upper = 1"}, "expected a value from"),
        ({"members": "table = 'migrations'"}, "nothing was tested"),
    ],
)
def test_a_broken_metric_does_not_conform(parts, message, monkeypatch):
    monkeypatch.setattr(conformance, "_RUNS", conformance._RUNS[:1])
    monkeypatch.setattr(conformance, "outcomes", lambda work, cases, _: list(map(work, cases)))
    write(**parts)
    with pytest.raises(AssertionError, match=message):
        conform("metric=own")
