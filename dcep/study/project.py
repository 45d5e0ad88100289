"""A project: the few files that a user edits, while the workflow and options stay in the package."""

import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from dcep.core.files import atomic
from dcep.errors import InputError
from dcep.locations import PROFILES, ROOT, TEMPLATE
from dcep.study.yaml_files import read_yaml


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
        Path("tutorial.ipynb"): TEMPLATE / "tutorial.ipynb",
        Path(".gitignore"): TEMPLATE / "gitignore",
        **{path.relative_to(TEMPLATE): path for path in sorted(TEMPLATE.glob("config/*/*.yaml"))},
        **{path.relative_to(TEMPLATE): path for path in sorted(TEMPLATE.glob("config/*/*.py"))},
        **{path.relative_to(TEMPLATE): path for path in sorted(TEMPLATE.glob("traces/*"))},
        **{path.relative_to(ROOT): path for path in sorted(PROFILES.glob("*/config.yaml"))},
        **{path.relative_to(ROOT): path for path in sorted(ROOT.glob("traces/*")) if path.is_file()},
    }


def usable_profile(name: str) -> Path:
    """The project's own, or else a packaged one, or else a folder of that name.

    Says what it lacks, where Snakemake would only print its usage.
    """
    folders = Path("profiles", name), PROFILES / name, Path(name)
    folder = next((folder for folder in folders if (folder / "config.yaml").is_file()), None)
    if folder is None:
        raise InputError(
            f"--profile: expected a folder with config.yaml, here or in profiles/; found {name!r}"
        )
    path = folder / "config.yaml"
    executor = read_yaml(path, "Snakemake's options, such as executor").get("executor", "local")
    plugin = f"snakemake-executor-plugin-{executor}"
    if executor not in ("local", "dryrun", "touch") and not find_spec(re.sub(r"\W", "_", plugin)):
        raise InputError(f"{path}: executor: {executor} is not installed; pip install {plugin}")
    return folder
