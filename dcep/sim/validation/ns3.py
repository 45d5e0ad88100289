"""Builds our ns-3 program, and runs cases in it. Needs g++ and ns-3.37 (Debian 12's libns3-dev)."""

import csv
import hashlib
import json
import math
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from dcep.core.files import write_text
from dcep.errors import InputError
from dcep.sim.validation.cases import Case, read_case, write_case
from dcep.sim.validation.results import FATES, Result, mean, rounded, summarise

NS3_VERSION = "3.37"
SOURCE = Path(__file__).with_name("ns3_replay.cc")
_MODULES = ("aodv", "olsr", "internet", "wifi", "mobility", "propagation", "network", "core")


def build_ns3(folder: Path) -> Path:
    """The program, compiled into `folder` unless this version of it is there already."""
    program = (
        folder.resolve() / f"ns3_replay_{hashlib.blake2b(SOURCE.read_bytes(), digest_size=4).hexdigest()}"
    )
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            built = Path(scratch, program.name)
            flags = ["-std=c++17", "-O2", "-Wall", "-o", str(built), *(f"-lns3-{name}" for name in _MODULES)]
            _call(
                [os.environ.get("CXX", "g++"), str(SOURCE), *flags],
                f"cannot build against ns-{NS3_VERSION} (on Debian 12: apt-get install g++ libns3-dev)",
            )
            built.replace(program)
    return program


def run_ns3(case: Case, run: int, program: Path) -> Result:
    """One run with ns-3's run number `run`, with the keys that `replay` gives."""
    if lacking := [key for key in case.options() if f'AddValue("{key}"' not in SOURCE.read_text()]:
        raise InputError(f"network.{lacking[0]}: our ns-3 program lacks it, so it cannot run this case")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_case(case, folder)
        arguments = (
            case.options()
            | _radio(case)
            | {
                "routing": case.network.kind,
                "movement": folder / "movement.ns2",
                "traffic": folder / "traffic.csv",
                "nodes": case.movement.nodes,
                "range": case.phy.range_m or case.range_m,
                "duration": case.duration_s,
                "run": run,
                "out": folder / "out",
            }
        )
        _call(
            [str(program), *(f"--{key}={value}" for key, value in arguments.items())],
            f"ns-3 failed on {case.name}",
        )
        rows, [totals] = (
            list(csv.DictReader((folder / name).read_text().splitlines()))
            for name in ("out", "out.summary.csv")
        )
    fate = np.array([FATES.index(row["fate"]) for row in rows], dtype=np.int64)
    delay_s, hops = (np.array([float(row[key] or 0) for row in rows]) for key in ("delay_s", "hops"))
    del totals["nodes"], totals["duration_s"]
    return summarise(case, fate, delay_s, hops) | {key: json.loads(value) for key, value in totals.items()}


def _radio(case: Case) -> dict[str, Any]:
    """The program needs a transmit power, also where that follows from the range."""
    radio = case.radio() or {}
    if (power := case.phy.power) and "tx_power_dbm" not in radio:
        loss_db = 10 * power.exponent * math.log10(case.range_m)
        radio |= {"reference_loss_db": 0, "tx_power_dbm": radio["sensitivity_dbm"] + loss_db}
    return radio


def record_ns3(folder: Path, runs: int, program: Path) -> None:
    """Writes the case's `ns3.json` from runs 1 to `runs`."""
    case = read_case(folder)
    results = {str(run): run_ns3(case, run, program) for run in range(1, runs + 1)}
    report = {
        "ns3_version": NS3_VERSION,
        "datagrams": len(case.traffic),
        "mean": mean(list(results.values())),
        "runs": results,
    }
    write_text(folder / "ns3.json", json.dumps(rounded(report), indent=1) + "\n")


def _call(command: list[str], failure: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except OSError as error:
        raise InputError(f"{failure}: {command[0]}: {error.strerror}") from None
    except subprocess.CalledProcessError as error:
        raise InputError(
            f"{failure}: {error.stderr.strip()[:500] or f'exit status {error.returncode}'}"
        ) from None
