"""Works out cases in processes of their own, to see whether their outcomes repeat."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import polars as pl

from dcep.analysis.wording import first_difference
from dcep.core.files import atomic
from dcep.errors import InputError

_HASH_SEEDS = (1, 26)  # under which small sets of stream names come in different orders
_CASES = "cases.pickle"

Tables = dict[str, pl.DataFrame]
C = TypeVar("C")


def outcomes(work: Callable[[C], Tables], cases: Sequence[C], shown: Callable[[C], str]) -> list[Tables]:
    """`work` is a module's function. An InputError of it is raised here, with the case as `shown`."""
    return _in_a_process(work, cases, shown, _HASH_SEEDS[0])


def check_repeatable(
    work: Callable[[C], Tables], cases: Sequence[C], shown: Callable[[C], str], earlier: Sequence[Tables]
) -> None:
    """That the `earlier` outcomes come again, in reverse and under another hash seed."""
    again = _in_a_process(work, cases[::-1], shown, _HASH_SEEDS[1])[::-1]
    for case, first, second in zip(cases, earlier, again, strict=True):
        if difference := where_they_part(first, second, "first", "second"):
            raise InputError(
                "it is not deterministic. Does it use unseeded random numbers, the clock, a set's order "
                f"or state from an earlier run?\n{difference}\n  {shown(case)}"
            )


def where_they_part(first: Tables, second: Tables, one: str, other: str) -> str | None:
    """`one` and `other` are what to call them."""
    for name in (name for name in first if not first[name].equals(second[name])):
        difference = first_difference(first[name].lazy(), second[name].lazy(), other, kept=one)
        return f"In the table {name}, {difference}"
    return None


def _in_a_process(
    work: Callable[[C], Tables], cases: Sequence[C], shown: Callable[[C], str], hash_seed: int
) -> list[Tables]:
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, _CASES).write_bytes(pickle.dumps((work, cases)))
        command = [sys.executable, "-P", "-c", f"import {__name__} as own; own._work({folder!r})"]
        process = subprocess.run(command, env=environment, capture_output=True, check=False)
        last_words = process.stderr.decode(errors="replace")[-2000:]
        crash = f"its process ended with status {process.returncode}\n{last_words}".strip()
        found = []
        for number, case in enumerate(cases):
            file = Path(folder, str(number))
            outcome = pickle.loads(file.read_bytes()) if file.exists() else crash
            if isinstance(outcome, str):
                raise InputError(f"{outcome}\n  {shown(case)}")
            found.append(outcome)
    return found


def _work(folder: str) -> None:
    work, cases = pickle.loads(Path(folder, _CASES).read_bytes())
    for number, case in enumerate(cases):
        try:
            outcome = work(case)
        except InputError as error:
            outcome = str(error)
        with atomic(Path(folder, str(number))) as partial:
            partial.write_bytes(pickle.dumps(outcome))
        if isinstance(outcome, str):
            return
