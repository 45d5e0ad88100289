"""Finds a Snakemake profile, and says what it lacks: Snakemake would only print its usage."""

import re
from importlib.util import find_spec
from pathlib import Path

from dcep.errors import InputError
from dcep.locations import PROFILES
from dcep.study.yaml_files import read_yaml

_BUILT_IN = ("local", "dryrun", "touch")


def usable_profile(name: str) -> Path:
    """The project's own, or else a packaged one, or else a folder of that name."""
    folders = Path("profiles", name), PROFILES / name, Path(name)
    folder = next((folder for folder in folders if (folder / "config.yaml").is_file()), None)
    if folder is None:
        raise InputError(
            f"--profile: expected a folder with config.yaml, here or in profiles/; found {name!r}"
        )
    path = folder / "config.yaml"
    executor = read_yaml(path, "Snakemake's options, such as executor").get("executor", "local")
    plugin = f"snakemake-executor-plugin-{executor}"
    if executor not in _BUILT_IN and not find_spec(re.sub(r"\W", "_", plugin)):
        raise InputError(f"{path}: executor: {executor} is not installed; pip install {plugin}")
    return folder
