"""A new project: the few files that a user edits, while the workflow and options stay in the package."""

import os
import shutil
from pathlib import Path

from dcep.core.files import atomic
from dcep.errors import InputError
from dcep.locations import PROFILES, ROOT, TEMPLATE


def create_project(folder: Path) -> tuple[list[Path], list[Path]]:
    """Gives the files that it wrote, and those that it found there and kept."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder")
    written, kept = [], []
    for name, source in _sources().items():
        if os.path.lexists(folder / name):
            kept.append(folder / name)
        else:
            with atomic(folder / name) as partial:
                shutil.copyfile(source, partial)
            written.append(folder / name)
    return written, kept


def _sources() -> dict[Path, Path]:
    """By their place in a project. Studies name traces by relative paths, which keeps archives portable."""
    return {
        Path("Snakefile"): TEMPLATE / "Snakefile",
        Path(".gitignore"): TEMPLATE / "gitignore",
        **{path.relative_to(TEMPLATE): path for path in sorted(TEMPLATE.glob("config/*/*.yaml"))},
        **{path.relative_to(TEMPLATE): path for path in sorted(TEMPLATE.glob("config/placement/*.py"))},
        **{path.relative_to(ROOT): path for path in sorted(PROFILES.glob("*/config.yaml"))},
        **{path.relative_to(ROOT): path for path in sorted(ROOT.glob("traces/*")) if path.is_file()},
    }
