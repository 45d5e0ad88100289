"""Typed settings, and the look-up that turns a config's `kind` into the class that implements it."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationError

from dcep.errors import InputError
from dcep.units import MAX_SECONDS


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Integer = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_boolean)]
Capacity = Annotated[Integer, Field(ge=0)] | None  # None is unlimited
Seconds = Annotated[Number, Field(ge=0, le=MAX_SECONDS)]
Period = Annotated[Number, Field(ge=0.001, le=MAX_SECONDS)]
SecondsOrInf = Annotated[
    float,
    BeforeValidator(_not_boolean),
    Field(ge=0),
    PlainSerializer(lambda value: "inf" if value == float("inf") else value, when_used="json"),
]


class Settings(BaseModel):
    """A validated, immutable block of config."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Component(Settings):
    """A swappable part. Its class lives in the module `kind` of its family's package."""

    kind: str
    name: str = ""  # the config option that chose it

    @classmethod
    def option(cls) -> Self:
        """As the packaged config option of its name gives it."""
        kind = cls.__module__.rpartition(".")[2]
        return cls.model_construct(kind=kind, name=kind)

    def input_files(self) -> dict[str, Path]:
        """The files that it reads, by key. A run's id holds their content in place of their paths."""
        return {}


S = TypeVar("S", bound=Settings)
C = TypeVar("C", bound=Component)


def validated(model: type[S], plain: Any) -> S:
    """Raises an InputError that names the first key at fault."""
    try:
        return model.model_validate(plain)
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key also makes the right one missing, and is the better thing to report.
    fault = min(faults, key=lambda fault: fault["type"] != "extra_forbidden")
    path, siblings, value = [], None, plain
    for part in fault["loc"]:  # less the parts that only name a branch of a union
        if (
            part in value
            if isinstance(value, dict)
            else isinstance(value, list) and part in range(len(value))
        ):
            path.append(part)
            siblings, value = value, value[part]
    key = ".".join(map(str, [*path, fault["loc"][-1]] if fault["type"] == "missing" else path))
    if fault["type"] == "extra_forbidden":
        wrong = {other["loc"][-1] for other in faults if other["type"] == "extra_forbidden"} | {
            "kind",
            "name",
        }
        known = [*(siblings or ()), *(other["loc"][-1] for other in faults if other["type"] == "missing")]
        message = f"unknown key; {choices(str(fault['loc'][-1]), (str(k) for k in known if k not in wrong))}"
    elif fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "is missing"
    else:
        message = f"{fault['msg'].replace('Input should be', 'expected', 1)}, found {fault['input']!r:.60}"
    raise InputError(f"{key}: {message}" if key else message)


def choices(wrong: str, known: Iterable[str]) -> str:
    """What to write in place of a name that does not exist."""
    names = sorted(known)
    longer = [name for name in names if name.startswith(f"{wrong.lower()}_")]
    close = difflib.get_close_matches(wrong.lower(), longer, n=1) or difflib.get_close_matches(
        wrong.lower(), names, n=1
    )
    listed = f"expected one of {', '.join(names)}" if names else "there are none here"
    return f"did you mean {close[0]}? ({listed})" if close else listed


@cache
def kinds(package: str) -> list[str]:
    """The modules of a family's package, `base` and private ones aside."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted(
        module.name for module in modules if module.name != "base" and not module.name.startswith("_")
    )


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


def of_its_kind(family: type[Component]) -> BeforeValidator:
    """For a field that holds any member of a family."""

    def build(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return component_class(family, value.get("kind")).model_validate(value)

    return BeforeValidator(build)
