import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from dcep.core.caches import provide_cache_folder

VARIABLES = "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """Its home lies below a file, where not even root can write."""
    (tmp_path / "file").touch()
    own = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    monkeypatch.setattr(os, "environ", own | {"HOME": str(tmp_path / "file/home"), "TMPDIR": str(tmp_path)})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return os.environ


def test_a_writable_home_is_left_alone(environment, tmp_path):
    environment["HOME"] = str(tmp_path)
    provide_cache_folder()
    assert not environment.keys() & VARIABLES


def test_a_folder_that_others_can_write_to_is_not_used(environment, tmp_path):
    shared = tmp_path / f"dcep-cache-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    provide_cache_folder()
    assert Path(environment["XDG_CACHE_HOME"]) in set(tmp_path.iterdir()) - {shared}


def test_numba_caches_where_neither_the_install_nor_the_home_can_be_written(environment, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "installed.py").write_text("import dcep, numba\nnumba.njit(cache=True)(lambda: 1)()\n")
    subprocess.run([sys.executable, tmp_path / "installed.py"], env=environment, check=True)
    assert any((tmp_path / f"dcep-cache-{os.getuid()}").rglob("*.nbi"))
