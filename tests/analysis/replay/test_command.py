"""What `dcep view` takes, writes and refuses."""

import polars as pl
import pytest

from dcep.analysis.spec import Study
from dcep.study.assemble import assemble
from dcep.study.grid import Grid
from dcep.study.plan import plan_grid
from tests.analysis.replay.pages import altered, embedded, table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    axes = {"placement": ["centralized", "optimal"], "seed": [1, 2], "network": ["ideal"], "query": ["ls_lc"]}
    assemble(plan_grid(Study(title="pairs"), Grid(axes)), folder / "cache", folder / "archive")
    return folder / "archive"


def run_id(folder, **keys):
    return table(folder, "runs").filter(**keys)["run_id"].item()


def test_the_second_run_is_found_by_policy_or_id_here_or_elsewhere(dcep, sweep, tmp_path):
    first, second = (run_id(sweep, placement=policy, seed=2) for policy in ("centralized", "optimal"))
    assert dcep("pack", sweep, "--out", tmp_path / "packed.zip")[0]
    elsewhere = ["--beside-in", tmp_path / "packed.zip"]
    pages = set()
    for beside in ["optimal"], [second[:8]], ["optimal", *elsewhere]:
        succeeded, _, messages = dcep("view", sweep, first, "--beside", *beside, "--out", tmp_path / "a.html")
        assert succeeded and "warning" not in messages
        pages.add((tmp_path / "a.html").read_bytes())
    runs = embedded(tmp_path / "a.html")["runs"]
    assert [(run["id"], run["name"]) for run in runs] == [
        (first, "centralized"),
        (second, "optimal (oracle)"),
    ]
    assert len(pages) == 1


def test_other_movement_is_warned_of(dcep, sweep, tmp_path):
    first, second = (run_id(sweep, placement="centralized", seed=seed) for seed in (1, 2))
    _, _, messages = dcep("view", sweep, first, "--beside", second, "--out", tmp_path / "a.html")
    assert "warning: The two runs differ in their movement" in messages
    assert [run["settings"] for run in embedded(tmp_path / "a.html")["runs"]] == [["seed=1"], ["seed=2"]]


@pytest.mark.parametrize(
    ("beside", "problem"),
    [
        ("centralized", "no other run of centralized differs"),
        ("heuristic", "expected a run id, an archive, or a policy of"),
    ],
)
def test_a_missing_second_run_is_refused(dcep, sweep, tmp_path, beside, problem):
    first = run_id(sweep, placement="centralized", seed=1)
    succeeded, _, messages = dcep("view", sweep, first, "--beside", beside, "--out", tmp_path / "a.html")
    assert not succeeded and problem in messages


def test_only_a_page_is_replaced(dcep, sweep):
    for out in sweep, sweep / "runs.parquet":
        succeeded, _, messages = dcep("view", sweep, "--out", out)
        assert not succeeded and "ends in .html" in messages


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("links", lambda rows: rows.with_columns(pl.col("a") + 1000), "name a node that it does not have"),
        ("hosts", lambda rows: rows.with_columns(pl.col("node") - 50), "name a node that it does not have"),
        (
            "trajectories",
            lambda rows: rows.with_columns(time_ns=pl.lit(None, pl.Int64)),
            "time_ns is missing",
        ),
        ("trajectories", lambda rows: rows.with_columns(x_m=float("nan")), "coordinates"),
        ("messages", lambda rows: rows.drop("sender"), "expected a column sender"),
        ("phases", lambda rows: rows.clear(), "one whole row of phases"),
        ("nodes", lambda rows: rows.tail(-1), "numbered from 0"),
    ],
)
def test_damaged_rows_are_refused(dcep, archive, tmp_path, name, change, problem):
    folder = altered(archive("many"), tmp_path / "damaged", **{name: change})
    (tmp_path / "a.html").write_text("as before")
    succeeded, _, messages = dcep("view", folder, "--out", tmp_path / "a.html")
    assert not succeeded and problem in messages
    assert (tmp_path / "a.html").read_text() == "as before"


def test_a_damaged_file_is_refused(dcep, archive, tmp_path):
    file = next((altered(archive("many"), tmp_path / "damaged") / "messages").iterdir())
    content = file.read_bytes()
    file.write_bytes(content[:50] + bytes(1000) + content[1050:])
    succeeded, _, messages = dcep("view", tmp_path / "damaged", "--out", tmp_path / "a.html")
    assert not succeeded and "damaged or not as dcep writes it" in messages
