"""One run, straight into an archive."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dcep.analysis.spec import Study
from dcep.archive.plug_ins import source_members
from dcep.archive.reader import Archive
from dcep.archive.schema import (
    FILES,
    PLUG_INS,
)
from dcep.core.files import scratch
from dcep.errors import InputError, warn
from dcep.study.assemble import assemble, holds_study
from dcep.study.grid import Grid, Point
from dcep.study.overrides import one_value_each
from dcep.study.plan import Plan, plan_grid


def plan_run(values: Point) -> Plan:
    return plan_grid(Study(title="run"), Grid({key: [value] for key, value in values.items()}))


def run_once(overrides: Sequence[str], folder: Path) -> dict[str, Any]:
    """One run, straight into an archive. Gives its metrics."""
    plan = plan_run(one_value_each(overrides))
    check_replaceable(folder)
    warn(plan.warnings)
    with scratch(folder) as cache:
        assemble(plan, cache, folder)
    return Archive(folder).table("metrics").collect().row(0, named=True)


def _owns_plug_ins(folder: Path) -> bool:
    """Whether nothing of anybody's own is in its folder of that name."""
    listed = {folder / member for member in source_members(Archive(folder))}
    return all(path in listed or path.is_dir() for path in (folder / PLUG_INS).rglob("[!.]*"))


def check_replaceable(folder: Path) -> None:
    """An earlier single run may be replaced, but nothing else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder")
    taken = [name for name in (*FILES, PLUG_INS) if (folder / name).exists()]
    try:
        single = not taken or (Archive(folder).rows("runs") == 1 and _owns_plug_ins(folder))
    except InputError:
        single = False
    if not single or holds_study(folder):
        raise InputError(
            f"{folder}: holds a study, or other files that a run would replace; choose another --out"
        )
