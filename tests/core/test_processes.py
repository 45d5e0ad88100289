import os
import select
import subprocess
import sys

import pytest

from dcep.core.processes import in_processes
from dcep.errors import InputError


def test_the_answers_are_in_the_order_of_the_shares():
    assert in_processes(int, ["3", "1", "2"]) == [3, 1, 2]
    assert in_processes(int, []) == []


def test_only_the_first_share_is_worked_on_in_this_process():
    first, second = in_processes(eval, ["__import__('os').getpid()"] * 2)
    assert first == os.getpid() != second


def test_another_process_takes_one_core():
    assert in_processes(eval, ["0", "__import__('polars').thread_pool_size()"]) == [0, 1]


def test_an_error_in_another_process_is_raised_here():
    with pytest.raises(ValueError, match="'x'"):
        in_processes(int, ["1", "x"])


def test_a_killed_process_gets_a_short_error():
    with pytest.raises(InputError, match="was killed"):
        in_processes(exec, ["", "import os; os.kill(os.getpid(), 9)"])


def test_the_others_end_when_their_parent_is_killed():
    shares = ["import time; time.sleep(60)", "import time; print(flush=True); time.sleep(60)"]
    program = f"from dcep.core.processes import in_processes; in_processes(exec, {shares})"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        assert parent.stdout.readline() == b"\n"
        parent.kill()
        # The pipe closes with the last process that has it.
        assert select.select([parent.stdout], [], [], 30)[0] and parent.stdout.read() == b""
