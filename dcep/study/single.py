"""One run, straight into an archive."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dcep.analysis.spec import Study
from dcep.archive.reader import Archive, read_manifest
from dcep.archive.schema import FILES, STUDY
from dcep.errors import InputError
from dcep.files import scratch
from dcep.study.assemble import assemble
from dcep.study.overrides import parse_overrides
from dcep.study.plan import plan_study


def run_once(overrides: Sequence[str], folder: Path) -> dict[str, Any]:
    """Gives the run's metrics."""
    for key, values in parse_overrides(overrides).items():
        if len(values) > 1:
            raise InputError(f"{key}: a run takes one value; for several, use `dcep sweep NAME OVERRIDE ...`")
    plan = plan_study(Study(title="run"), overrides)
    _check_replaceable(folder)
    with scratch(folder) as cache:
        assemble(plan, cache, folder)
    return Archive(folder).table("metrics").collect().row(0, named=True)


def _check_replaceable(folder: Path) -> None:
    """An earlier single run may be replaced, but nothing else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder")
    taken = [name for name in FILES if (folder / name).exists()]
    try:
        single = not taken or read_manifest(folder)["tables"]["runs"]["rows"] == 1
    except (InputError, LookupError, TypeError):
        single = False
    if not single or (folder / STUDY).exists():
        raise InputError(
            f"{folder}: holds a study, or other files that a run would replace; choose another --out"
        )
