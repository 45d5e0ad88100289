import linecache
import sys
from types import ModuleType

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "it's a project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cell(monkeypatch, tmp_path):
    """Executes a cell in a real IPython, and gives the value of its last line."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # which the shell replaces
    monkeypatch.setattr(linecache, "cache", {})
    quiet = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(config=quiet, user_module=ModuleType("__main__"))
    shell.showtraceback = lambda *_, **__: None

    def execute(text):
        outcome = shell.run_cell(text, store_history=True)
        outcome.raise_error()
        return outcome.result

    yield execute
    InteractiveShell.clear_instance()
