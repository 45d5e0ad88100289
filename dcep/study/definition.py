"""Finds a study: a file in config/study, or a user's overrides."""

import re
from collections.abc import Sequence

import yaml

from dcep.analysis.measures import MEASURES
from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.settings import choices, validated
from dcep.study.compose import yaml_fault
from dcep.study.locations import CONFIG
from dcep.study.overrides import options

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_RESERVED = ("papers", "reference", "README.md")


def study_names() -> list[str]:
    return options("study")


def load_study(name: str) -> Study:
    if name not in study_names():
        raise InputError(f"study: unknown option {name!r}; {choices(name, study_names())}")
    path = CONFIG / "study" / f"{name}.yaml"
    try:
        with path.open("rb") as file:
            study = validated(Study, yaml.safe_load(file))
        for metric in (study.overhead, *(claim.metric for claim in study.claims)):
            if metric not in MEASURES:
                raise InputError(f"unknown metric {metric!r}; {choices(metric, MEASURES)}")
    except yaml.YAMLError as error:
        raise yaml_fault(error) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return study


def own_study(name: str, overrides: Sequence[str]) -> tuple[Study, list[str]]:
    """A user's sweep, and the overrides to apply to it. `study=NAME` among them starts from that study."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"name: expected letters, digits, '_', '-' and '.', as it names a folder; found {name!r}"
        )
    if name in (*study_names(), *_RESERVED):
        raise InputError(f"name: results/{name} belongs to dcep's own studies; choose another name")
    bases = [override.removeprefix("study=") for override in overrides if override.startswith("study=")]
    study = load_study(bases[-1]) if bases else Study(title=name)
    return study, [override for override in overrides if not override.startswith("study=")]
