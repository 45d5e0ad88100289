"""Typed settings, and the look-up that turns a config's `kind` into the class that implements it."""

import importlib
import pkgutil
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from dcep.units import MAX_SECONDS


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Integer = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(allow_inf_nan=False)]
Seconds = Annotated[Number, Field(ge=0, le=MAX_SECONDS)]
Period = Annotated[Number, Field(ge=0.001, le=MAX_SECONDS)]
SecondsOrInf = Annotated[
    float,
    BeforeValidator(_not_boolean),
    Field(ge=0),
    PlainSerializer(lambda value: "inf" if value == float("inf") else value, when_used="json"),
]


class Settings(BaseModel):
    """A validated, immutable block of config.

    A run's id leaves out fields that are at their default here, so such a default never changes.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Component(Settings):
    """A swappable part. Its class lives in the module `kind` of its family's package."""

    kind: str
    name: str = ""  # the config option that chose it


C = TypeVar("C", bound=Component)


@cache
def kinds(package: str) -> list[str]:
    """The modules of a family's package, `base` aside."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted(module.name for module in modules if module.name != "base")


def component_class(family: type[C], kind: object) -> type[C]:
    """The subclass of `family` defined by its sibling module `kind`. Nothing else is ever imported."""
    package = family.__module__.rpartition(".")[0]
    if kind in kinds(package):
        module = importlib.import_module(f"{package}.{kind}")
        for member in vars(module).values():
            if (
                isinstance(member, type)
                and issubclass(member, family)
                and member.__module__ == module.__name__
            ):
                return member
    raise ValueError(f"unknown kind {kind!r}; expected one of {', '.join(kinds(package))}")
