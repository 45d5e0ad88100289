"""Finds a study: a file in config/study, or a user's overrides."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dcep.analysis.measures import MEASURES
from dcep.analysis.spec import Benchmark, Study
from dcep.core.parts import part_class
from dcep.core.settings import choices, validated
from dcep.errors import InputError
from dcep.locations import CONFIG, OVERVIEW, OWN_CONFIG
from dcep.study.compose import assign, continuous_config
from dcep.study.contest import check_names, entered
from dcep.study.experiments.base import Experiment
from dcep.study.grid import Grid
from dcep.study.metrics import check_known
from dcep.study.options import option_file, options
from dcep.study.overrides import parse_overrides
from dcep.study.yaml_files import read_yaml

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
NAME_RULE = "letters, digits, '_', '-' and '.'"
_RESERVED = ("papers", "reference", "README.md", OVERVIEW)


class Request(NamedTuple):
    """A study file, or none for a bare sweep, and the overrides that change it."""

    name: str
    base: str | None
    overrides: Sequence[str] = ()

    @property
    def is_experiment(self) -> bool:
        """A broken file is none: it must not stop the other studies."""
        try:
            path = option_file("study", self.base) if self.base else None
            # Each workflow asks this of every study, and YAML is slow to parse.
            return bool(path and re.search(rb"kind\W*:|extends", path.read_bytes()) and "kind" in _read(path))
        except (InputError, OSError):
            return False


def study_names() -> list[str]:
    return options("study")


def packaged_study_names() -> list[str]:
    return options("study", (CONFIG,))


def own_request(name: str, overrides: Sequence[str]) -> Request:
    """A user's sweep. `study=NAME` among the overrides starts from that study."""
    if not NAME.fullmatch(name):
        raise InputError(f"name: expected {NAME_RULE}, as it names a folder; found {name!r}")
    if name.lower() in map(str.lower, (*study_names(), *_RESERVED)):
        raise InputError(f"name: results/{name} belongs to a study, or to dcep; choose another name")
    base = next(
        (word.removeprefix("study=") for word in reversed(overrides) if word.startswith("study=")), None
    )
    if base is not None and base not in study_names():
        raise InputError(f"study: unknown option {base!r}; {choices(base, study_names())}")
    return Request(name, base, [word for word in overrides if not word.startswith("study=")])


def _read(path: Path, heirs: tuple[Path, ...] = ()) -> dict[str, Any]:
    """With what it inherits. A project's study that extends its own name extends the packaged one."""
    plain = read_yaml(path, "a study's keys, such as title and overrides")
    if "extends" not in plain:
        return _with_tuning(plain, path.stem)
    name = str(plain.pop("extends"))
    if name not in study_names():
        raise InputError(f"{path}: extends: unknown study {name!r}; {choices(name, study_names())}")
    parent = CONFIG / "study" / path.name if name == path.stem else option_file("study", name)
    if not parent.exists() or any(map(parent.samefile, (path, *heirs))):
        raise InputError(f"{path}: extends: leads back to this study")
    return _with_tuning(_merged(_read(parent, (path, *heirs)), plain), path.stem)


def tuning_file(study: str, root: Path = OWN_CONFIG) -> Path:
    return root / "tuning" / f"{study}.yaml"


def read_tuning(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    plain = read_yaml(path, "each contestant's overrides by class")
    try:
        return validated(Benchmark, {"sweeps": [""], "tuned": plain}).tuned
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix('tuned.')}") from None


def _with_tuning(plain: dict[str, Any], study: str) -> dict[str, Any]:
    """A project's own settings are laid over the packaged ones."""
    if isinstance(plain.get("benchmark"), dict):
        for root in CONFIG, OWN_CONFIG:
            plain = _merged(plain, {"benchmark": {"tuned": read_tuning(tuning_file(study, root))}})
    return plain


def _merged(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge, overrides and pins follow the inherited ones, and null drops what was inherited."""
    merged = dict(parent)
    for key, value in child.items():
        inherited = parent.get(key)
        if isinstance(value, dict) and isinstance(inherited, dict):
            merged[key] = _merged(inherited, value)
        elif key in ("overrides", "pins") and isinstance(value, list) and isinstance(inherited, list):
            merged[key] = inherited + value
        elif value is None and isinstance(inherited, dict | list):
            del merged[key]
        else:
            merged[key] = value
    return merged


def load_study(request: Request) -> Study:
    if request.base is None:
        return Study(title=request.name, paper=" ".join(request.overrides))
    plain = _read(option_file("study", request.base))
    try:
        study = validated(Study, plain)
        check_names(study)
        for metric in study.metrics:
            check_known(metric)
        if study.benchmark and study.overhead not in MEASURES:
            raise InputError("overhead: a benchmark ranks by a built-in metric; list yours in its `measures`")
    except (InputError, ValueError) as error:
        raise InputError(f"{OWN_CONFIG}/study/{request.base}.yaml: {error}") from None
    study = entered(study, Grid.parse(request.overrides)) if study.contest else study
    return study.model_copy(update={"changes": list(request.overrides)})


def load_experiment(request: Request) -> Experiment:
    """Here the overrides change the file's own keys."""
    plain = _read(option_file("study", str(request.base)))
    try:
        kind = part_class(Experiment, plain["kind"])  # type: ignore[type-abstract]
    except ValueError as error:
        raise InputError(f"{OWN_CONFIG}/study/{request.base}.yaml: {error}") from None
    if "middleware" in kind.model_fields:
        plain["middleware"] = continuous_config({}).middleware.model_dump() | plain.get("middleware", {})
    for key, (value, *others) in parse_overrides(request.overrides).items():
        if others or key == "kind":
            raise InputError(f"{key}: {request.base} cannot sweep it; write a list as {key}=[a,b]")
        assign(plain, key, value)
    return validated(kind, plain | {"changes": list(request.overrides)})
