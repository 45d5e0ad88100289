"""Starts the workflow for a sweep: in the command's place, or beside a process that outlives it."""

import io
import json
import os
import selectors
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, suppress
from typing import NoReturn

from dcep.core.garbage import collect_rarely
from dcep.locations import SNAKEFILE

# A container or a cluster job may have fewer than the machine.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CALLER, COMMAND, RELAY = (
    "DCEP_CALLER",
    "command",
    "relay",
)  # a variable that tells the workflow who started it
ERROR, STATE = "error: ", "\x1estate: "  # how lines begin
_GRACE_S = 5  # for jobs to end by themselves
_LOOK_S = 0.2  # a signal may be taken by another thread, which wakes nobody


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


def become_snakemake(arguments: Sequence[str]) -> NoReturn:
    """In this process's place, so that a signal meant for the sweep reaches it."""
    os.execve(
        sys.executable, [sys.executable, "-P", "-m", __name__, *arguments], os.environ | {CALLER: COMMAND}
    )


def run_snakemake(arguments: Sequence[str], hear: Callable[[str], None], **variables: str) -> bool:
    """Whether it succeeded. `hear` gets each line that it prints. However this ends, no job is left.

    A process of its own frees its locks, and a group of its own gets a Ctrl-C once, whoever was sent it.
    """
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"MPLBACKEND": "agg", CALLER: RELAY} | variables,  # a notebook sets one of its own
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            for line in filter(None, lines_of(process.stdout.fileno())):
                hear(line)
            return process.wait() == 0
        finally:
            if process.returncode is None:
                _stop(process)


def lines_of(pipe: int) -> Iterator[str | None]:
    """And None every so often.

    A plain read would sit out a Ctrl-C: polars has the system resume it, and Python never gets to act.
    """
    rest = b""
    with selectors.DefaultSelector() as waiting:
        waiting.register(pipe, selectors.EVENT_READ)
        while True:
            if waiting.select(_LOOK_S):
                if not (more := os.read(pipe, 2**16)):
                    return
                *whole, rest = (rest + more).split(b"\n")
                yield from (line.decode(errors="replace") + "\n" for line in whole)
            yield None


def _stop(process: subprocess.Popen[bytes]) -> None:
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


def _main() -> None:
    """Snakemake's, less its word on the profiles that it uses."""
    from snakemake.cli import args_to_api, parse_args

    said = io.StringIO()
    try:
        with redirect_stderr(said):
            parser, options = parse_args(sys.argv[1:])
        sys.exit(not args_to_api(options, parser))
    except Exception as error:  # before the workflow was read
        sys.exit(f"{ERROR}{error}")
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith("Using "))


if __name__ == "__main__":
    collect_rarely()
    if os.environ.get(CALLER) == RELAY:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # which the parent may have ignored
        threading.Thread(target=_end_with_parent, daemon=True).start()
    _main()
