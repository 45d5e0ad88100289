"""Runs ns-3 on cases, one run at a time, and writes `ns3.json` into each."""

import argparse
import tempfile
from pathlib import Path

from dcep.sim.validation.cases import list_cases
from dcep.sim.validation.ns3 import build_ns3, record_ns3

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: every case beside this file")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = build_ns3(Path(scratch))
        for folder in arguments.folders or list_cases(Path(__file__).parent):
            record_ns3(folder, arguments.runs, program)
            print(folder.name, flush=True)
