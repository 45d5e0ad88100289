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
