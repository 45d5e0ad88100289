import pytest

from dcep.analysis.drawing.gallery import Gallery
from tests.study.sharing.archives import CLAIM, MANY, build


@pytest.fixture(scope="session")
def mine(tmp_path_factory):
    """Twelve runs and a claim. Tests change only copies of it."""
    folder = tmp_path_factory.mktemp('it\'s [a] "project" x=1') / "mine"
    overrides = ["scenario.nodes=25,35", "placement=centralized,heuristic", "seed=1,2,3"]
    return build(folder, *overrides, claims=[CLAIM])


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """Three queries at two sinks in each run, by radio, so that they fare differently."""
    return build(tmp_path_factory.mktemp("many") / "many", *MANY)


@pytest.fixture
def without_figures(monkeypatch):
    """An experiment draws them whenever it judges its claims, and saving them takes seconds."""
    monkeypatch.setattr(Gallery, "add", lambda *_: None)
