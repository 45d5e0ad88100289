import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from dcep.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def settled_heap():
    """Or each collection searches all the imports and tests again, and a timed run starts with one."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def public_traces():
    """Other people's files, which the project may not hold."""
    folder = os.environ.get("DCEP_PUBLIC_TRACES")
    if not folder:
        pytest.skip("DCEP_PUBLIC_TRACES does not name a folder of public traces")
    return Path(folder).resolve()


@pytest.fixture
def dcep(monkeypatch, capsys):
    """Runs a command in this process. Gives whether it succeeded, its output, and its messages."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["dcep", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return not ending.value.code, out, err + str(ending.value.code or "")

    return command


@pytest.fixture(scope="session")
def mine(tmp_path_factory):
    """Twelve runs and a claim. Tests change only copies of it."""
    from tests.archives import CLAIM, build

    folder = tmp_path_factory.mktemp('it\'s [a] "project" x=1') / "mine"
    overrides = ["scenario.nodes=25,35", "placement=centralized,heuristic", "seed=1,2,3"]
    return build(folder, *overrides, claims=[CLAIM])


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """Three queries at two sinks in each run, by radio, so that they fare differently."""
    from tests.archives import MANY, build

    return build(tmp_path_factory.mktemp("many") / "many", *MANY)


@pytest.fixture
def without_figures(monkeypatch):
    """An experiment draws them whenever it judges its claims, and saving them takes seconds."""
    monkeypatch.setattr("dcep.analysis.drawing.gallery.Gallery.add", lambda *_, **__: None)
