"""Shared by the scripts that run whole sweeps, or the papers' model."""

import json
import subprocess
import sys
from pathlib import Path

from harness import DCEP

PAPERS = ["transport=fixed_timer", "buffer_s=0"]  # their model sends most, and loses events
UNPAID = "placement.subscribe=false"  # centralized, as they have it


def call(*command, **options):
    """Quiet, unless it fails. Gives what it printed."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.stdout}\n{' '.join(map(str, command))} failed")
    return done.stdout


def new_project(folder):
    call(*DCEP, "init", folder)
    return Path(folder)


def digests(project, name):
    """Of every table, with its number of rows."""
    return json.loads((project / "results" / name / "manifest.json").read_text())["tables"]


def require(holds, statement):
    print(f"{'ok' if holds else 'FAILED'}: {statement}", flush=True)
    if not holds:
        sys.exit(1)
