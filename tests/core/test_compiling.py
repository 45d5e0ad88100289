import subprocess
import sys

import pytest

SCRIPT = """
import sys
import numba
import numpy as np
from dcep.core.compiling import entry
from pathlib import Path
import helpers

@entry("a test", [Path(helpers.__file__)])
def steps(count):
    return np.array([max(helpers.step(each), 3) for each in range(count)])

print(steps(4).tolist(), "numba.np.linalg" in sys.modules)
if "own" in sys.argv:
    print(numba.njit(lambda each: max(helpers.step(each), 3))(5))
"""
HELPERS = """
from dcep.core.compiling import inner

@inner
def scale(each):
    return {} * each

@inner
def step(each):
    return scale(each) + 1
"""


@pytest.mark.slow
def test_code_is_compiled_once_and_again_after_an_edit_to_what_it_calls(tmp_path):
    def run(factor, *arguments):
        (tmp_path / "helpers.py").write_text(HELPERS.format(factor))
        command = [sys.executable, "-B", "script.py", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout, "a test: steps" in done.stderr

    (tmp_path / "script.py").write_text(SCRIPT)
    assert run(2) == ("[3, 3, 5, 7] True\n", True)
    assert run(2) == ("[3, 3, 5, 7] False\n", False)  # loaded without what only compiling needs
    assert run(3, "own") == ("[3, 4, 7, 10] True\n16\n", True)  # a user's own Numba code still links
