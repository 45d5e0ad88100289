"""An oracle is marked wherever it is named. Here the heuristic is declared one."""

import json
import re

import polars as pl
import pytest
from typer.testing import CliRunner

import dcep
from dcep.analysis.spec import Study
from dcep.cli.main import app
from dcep.placement.route_based import Heuristic, TopologyTree
from dcep.study.plan import plan_study
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow

CHAIN = ["scenario=lm_hd_chain", "network=ideal", "query=ls_lc"]
FIGURE = {
    "caption": "Mine",
    "measures": {"event_messages": "Events"},
    "x": "network",
    "columns": {"query": ["ls_lc"]},
}
STUDY = {
    "title": "Peeking",
    "reference": "heuristic",
    "overrides": [*CHAIN, "placement=centralized,heuristic", "seed=1,2"],
    "sweeps": {"usual": {}, "arranged": {"figures": {"mine": FIGURE}}, "ranked": {}},
    "benchmark": {"sweeps": ["ranked"]},
    "claims": [
        {
            "claim": "Delivers",
            "sweep": "usual",
            "metric": "delivery_ratio",
            "statistic": "mean",
            "published": 1,
        }
    ],
}
UNMARKED = re.compile(r"(?<!oracle: )[Hh]euristic(?! \(oracle\)|, oracle)")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Heuristic, "oracle", True)
        return analysed(tmp_path_factory.mktemp("peeking"), STUDY)


def printed(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_in_the_archive(folder):
    runs = pl.read_parquet(folder / "runs.parquet")
    assert set(runs.select("placement", "oracle").rows()) == {("centralized", False), ("heuristic", True)}


def test_in_every_figure_and_table_of_a_study(folder):
    files = [folder / "report.html", folder / "claims.csv", *(folder / "figures").glob("*.csv")]
    for path in files:
        text = path.read_text(encoding="utf-8")
        assert ("heuristic" in text.lower()) == (path.stem != "winners") and not UNMARKED.search(text), (
            path.name
        )


@pytest.mark.parametrize(
    "words",
    [
        ["table"],
        ["table", "--where", "placement=heuristic"],
        ["compare", "--across", "placement"],
        ["compare", "--across", "placement", "--format", "csv"],
        ["compare", "--across", "placement", "--json"],
    ],
)
def test_in_what_commands_print(folder, words):
    text = printed(words[0], folder, *words[1:])
    text = re.sub(r"(?s)placement\.kind.*?heuristic", "", text)  # the name of its module
    assert "heuristic (oracle)" in text and not UNMARKED.search(text) and "centralized (" not in text


def test_in_frames(folder):
    for frame in dcep.summarise(folder, ["delivery_ratio"]), dcep.read(folder).collect():
        assert set(frame.select("placement", "oracle").rows()) == {
            ("centralized", False),
            ("heuristic", True),
        }


def test_in_a_single_run(tmp_path, monkeypatch):
    assert "oracle" not in printed("run", *CHAIN, "--out", tmp_path)
    monkeypatch.setattr(Heuristic, "oracle", True)
    assert (
        json.loads(printed("run", *CHAIN, "--out", tmp_path, "--json"))["placement"] == "heuristic (oracle)"
    )


def test_a_policy_that_asks_an_oracle_is_one(monkeypatch):
    monkeypatch.setattr(TopologyTree, "oracle", True)
    plan = plan_study(Study(title="Asking"), ["placement=automatic_paper,centralized"])
    assert plan.columns["oracle"] == [True, False]
