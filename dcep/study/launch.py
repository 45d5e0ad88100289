"""Starts the workflow for a sweep: in the command's place, or beside a process that outlives it."""

import json
import os
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from dcep.locations import SNAKEFILE

# A container or a cluster job may have fewer than the machine.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_GRACE_S = 5


def sweep_arguments(name: str, overrides: Sequence[str], cores: int, profile: str | None) -> list[str]:
    """Snakemake's."""
    config = [f"name={_yaml(name)}", f"overrides={_yaml(overrides)}"]
    arguments = ["--snakefile", str(SNAKEFILE), "--cores", str(cores), "--config", *config]
    if profile:
        from dcep.study.project import usable_profile

        arguments += ["--profile", str(usable_profile(profile).absolute())]
    return arguments


def _yaml(value: object) -> str:
    """For `--config`, which strips quotes from a value's ends and then guesses its type."""
    return f" {json.dumps(value, ensure_ascii=False)} "


def run_snakemake(arguments: Sequence[str], hear: Callable[[str], None]) -> bool:
    """Whether it succeeded. `hear` gets each line that it prints. However this ends, no job is left.

    A process of its own frees its locks, and a group of its own gets a Ctrl-C once, whoever was sent it.
    """
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env={name: value for name, value in os.environ.items() if name != "MPLBACKEND"},  # a notebook's
        start_new_session=True,
    ) as process:
        try:
            for line in process.stdout or ():
                hear(line)
            return process.wait() == 0
        finally:
            if process.returncode is None:
                _stop(process)


def _stop(process: "subprocess.Popen[str]") -> None:
    try:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGINT)
            process.wait(_GRACE_S)
    finally:
        with suppress(ProcessLookupError, PermissionError):  # macOS's answer if only the dead are left
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _end_with_parent() -> None:
    """Standard input closes even if that is killed, as when a notebook's kernel is restarted."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # which the parent may have ignored
    threading.Thread(target=_end_with_parent, daemon=True).start()
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
