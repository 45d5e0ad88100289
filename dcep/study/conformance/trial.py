"""Simulates the cases in a process of their own: `python -m dcep.study.conformance.trial FOLDER`."""

import os
import pickle
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from dcep.archive.runfile import RunFile, write_run
from dcep.archive.schema import RUN_TABLES
from dcep.errors import InputError
from dcep.study.overrides import run_command

Tables = dict[str, pl.DataFrame]

_CASES, _FAULT = "cases.pickle", "fault.txt"


def command(values: dict[str, Any]) -> str:
    """That repeats a case."""
    return run_command(values, "case")


def trial(cases: list[dict[str, Any]], hash_seed: int, folder: Path) -> list[Tables]:
    """Each case's log. They are simulated in the order given."""
    folder.mkdir()
    (folder / _CASES).write_bytes(pickle.dumps(cases))
    environment = {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run(
        [sys.executable, "-P", "-m", __name__, folder],
        env=os.environ | environment,
        capture_output=True,
        check=False,
    )
    files = [folder / f"{number}.zip" for number in range(len(cases))]
    for values in (values for values, file in zip(cases, files, strict=True) if not file.exists()):
        last_words = process.stderr.decode(errors="replace")[-2000:]
        crash = f"its process ended with status {process.returncode}\n{last_words}".strip()
        reason = (folder / _FAULT).read_text("utf-8") if (folder / _FAULT).exists() else crash
        raise InputError(f"{reason}\n  {command(values)}")
    return list(map(_tables, files))


def _tables(path: Path) -> Tables:
    chunks = {name: [pl.DataFrame(schema=schema)] for name, schema in RUN_TABLES.items()}
    with zipfile.ZipFile(path) as file:
        for name, chunk in RunFile(file).chunks():
            chunks[name].append(pl.DataFrame(chunk))
    return {name: pl.concat(frames) for name, frames in chunks.items()}


def _simulate(folder: Path) -> None:
    from dcep.sim.run import simulate
    from dcep.study.compose import run_config

    try:
        for number, values in enumerate(pickle.loads((folder / _CASES).read_bytes())):
            write_run(folder / f"{number}.zip", partial(simulate, run_config(values)))
    except InputError as error:
        (folder / _FAULT).write_text(str(error), "utf-8")


if __name__ == "__main__":
    _simulate(Path(sys.argv[1]))
