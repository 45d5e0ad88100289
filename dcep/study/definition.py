"""Finds a study: a file in config/study, or a user's overrides."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from dcep.analysis.measures import MEASURES
from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.experiments.base import Experiment
from dcep.locations import CONFIG
from dcep.settings import choices, component_class, validated
from dcep.study.compose import assign, run_config, yaml_fault
from dcep.study.overrides import options, parse_overrides

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_RESERVED = ("papers", "reference", "README.md")
_KIND = re.compile(r"^kind\s*:", re.MULTILINE)


class Request(NamedTuple):
    """A study file, or none for a bare sweep, and the overrides that change it."""

    name: str
    base: str | None
    overrides: Sequence[str] = ()

    @property
    def is_experiment(self) -> bool:
        """Told without parsing, so that one broken file does not stop the other studies."""
        path = CONFIG / "study" / f"{self.base}.yaml"
        return self.base is not None and bool(_KIND.search(path.read_text("utf-8-sig", errors="replace")))


def study_names() -> list[str]:
    return options("study")


def own_request(name: str, overrides: Sequence[str]) -> Request:
    """A user's sweep. `study=NAME` among the overrides starts from that study."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"name: expected letters, digits, '_', '-' and '.', as it names a folder; found {name!r}"
        )
    if name.lower() in map(str.lower, (*study_names(), *_RESERVED)):
        raise InputError(f"name: results/{name} belongs to dcep's own studies; choose another name")
    base = next(
        (word.removeprefix("study=") for word in reversed(overrides) if word.startswith("study=")), None
    )
    if base is not None and base not in study_names():
        raise InputError(f"study: unknown option {base!r}; {choices(base, study_names())}")
    return Request(name, base, [word for word in overrides if not word.startswith("study=")])


def _read(name: str) -> Any:
    try:
        with (CONFIG / "study" / f"{name}.yaml").open("rb") as file:
            return yaml.safe_load(file)
    except yaml.YAMLError as error:
        raise yaml_fault(error) from None


def load_study(request: Request) -> Study:
    if request.base is None:
        return Study(title=request.name, paper=" ".join(request.overrides))
    plain = _read(request.base)
    try:
        study = validated(Study, plain)
        for metric in (study.overhead, *(claim.metric for claim in study.claims)):
            if metric not in MEASURES:
                raise InputError(f"unknown metric {metric!r}; {choices(metric, MEASURES)}")
    except InputError as error:
        raise InputError(f"config/study/{request.base}.yaml: {error}") from None
    return study.model_copy(update={"changes": list(request.overrides)})


def load_experiment(request: Request) -> Experiment:
    """Here the overrides change the file's own keys."""
    plain = _read(str(request.base))
    try:
        kind = component_class(Experiment, plain["kind"])  # type: ignore[type-abstract]
    except ValueError as error:
        raise InputError(f"config/study/{request.base}.yaml: {error}") from None
    if "middleware" in kind.model_fields:
        plain["middleware"] = run_config({}).middleware.model_dump() | plain.get("middleware", {})
    for key, (value, *others) in parse_overrides(request.overrides).items():
        if others or key == "kind":
            raise InputError(f"{key}: {request.base} cannot sweep it; write a list as {key}=[a,b]")
        assign(plain, key, value)
    return validated(kind, plain | {"changes": list(request.overrides)})
