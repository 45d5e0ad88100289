"""The config files: a project's own, laid over the packaged ones."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import yaml

from dcep.locations import CONFIG, OWN_CONFIG
from dcep.placement.plug_ins.finding import plug_in_kinds
from dcep.study.labels import with_labels_quoted

MAIN_GROUPS = ("scenario", "query", "placement", "network", "workload")
_COMPONENTS = ("transport", "cep", "splitting", "activation", "resource_manager", "data_store", "dispatcher")
OPTIONAL_GROUPS = ("proximity", "mobile_query")
GROUPS = (*MAIN_GROUPS, "adaptation", "migration", *_COMPONENTS, *OPTIONAL_GROUPS)
PACKAGED = "_packaged_"  # before a name, it reaches the packaged file even if the project has replaced it


def options(group: str, roots: tuple[Path, ...] = (OWN_CONFIG, CONFIG)) -> list[str]:
    files = {path.stem for root in roots for path in (root / group).glob("[!_.]*.yaml")}
    return sorted(files | plug_in_kinds() if group == "placement" else files)


def option_file(group: str, option: str) -> Path:
    own = OWN_CONFIG / group / f"{option}.yaml"
    return own if own.exists() else CONFIG / group / f"{option}.yaml"


def _run_files(root: Path) -> Iterator[Path]:
    """Those that a run may be composed from, relative to `root`."""
    for pattern in "config.yaml", *(f"{group}/[!.]*.yaml" for group in GROUPS):
        yield from sorted(path.relative_to(root) for path in root.glob(pattern))


def replaced_files() -> list[Path]:
    """The project's files that change what a packaged name means."""
    if OWN_CONFIG.resolve() == CONFIG.resolve():  # in a checkout
        return []
    return [
        OWN_CONFIG / file
        for file in _run_files(OWN_CONFIG)
        if (CONFIG / file).exists() and (CONFIG / file).read_bytes() != (OWN_CONFIG / file).read_bytes()
    ]


@cache
def _for_hydra(content: bytes, group: str) -> bytes:
    try:
        return with_labels_quoted(content.decode(), group).encode()
    except (yaml.YAMLError, ValueError, RecursionError):  # Hydra reports it, if a run uses the file
        return content


@contextmanager
def merged_folder() -> Iterator[Path]:
    """Both in one folder. On Hydra's search path, the project's files would lose to packaged ones."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for group in GROUPS:
            (folder / group).mkdir()
        for kind in plug_in_kinds():  # which need no YAML of their own
            (folder / "placement" / f"{kind}.yaml").write_text(json.dumps({"kind": kind}))
        for file in _run_files(CONFIG):
            shutil.copyfile(CONFIG / file, folder / file)
            shutil.copyfile(CONFIG / file, folder / file.with_name(PACKAGED + file.name))
        for file in _run_files(OWN_CONFIG):
            (folder / file).write_bytes(_for_hydra((OWN_CONFIG / file).read_bytes(), file.parent.name))
        yield folder
