"""Typed settings, and the look-up that turns a config's `kind` into the class that implements it."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType, NoneType
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    SerializeAsAny,
    ValidationError,
)

from dcep.core.units import MAX_SECONDS
from dcep.errors import InputError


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

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, validate_default=True)


class Component(Settings):
    """A swappable part. A direct subclass is a family, whose members register with `kind="..."`."""

    kind: str
    name: str = ""  # the config option that chose it

    KIND: ClassVar[str]
    MEMBERS: ClassVar[dict[str, type["Component"]]]  # of its family, by kind

    def __init_subclass__(cls, kind: str = "", **others: Any) -> None:
        super().__init_subclass__(**others)
        if Component in cls.__bases__:
            cls.MEMBERS = {}
        if kind:
            cls.KIND, cls.MEMBERS[kind] = kind, cls

    @classmethod
    def option(cls) -> Self:
        """With its defaults."""
        return cls.model_construct(kind=cls.KIND, name=cls.KIND)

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
def modules(package: str) -> dict[str, ModuleType]:
    """Imports those of a package, `base` and private ones aside."""
    names = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    public = (name for name in names if name != "base" and not name.startswith("_"))
    return {name: importlib.import_module(f"{package}.{name}") for name in public}


def kinds(family: type[Component]) -> list[str]:
    """A family's members are in its own module or, if that is a `base`, in the modules beside it."""
    if family.__module__.endswith(".base"):
        modules(family.__module__.removesuffix(".base"))
    return sorted(family.MEMBERS)


def component_class(family: type[C], kind: object) -> type[C]:
    """Whatever a config names, nothing but a family's own modules is ever imported."""
    if kind not in kinds(family):
        raise ValueError(f"unknown kind {kind!r}; expected one of {', '.join(kinds(family))}")
    return cast(type[C], family.MEMBERS[str(kind)])


def with_defaults(model: type[Settings], plain: dict[str, Any]) -> dict[str, Any]:
    """With every key that has a default, here and in its blocks."""
    full = {}
    for key, field in model.model_fields.items():
        value = plain.get(key, field.default)
        value = value.model_dump() if isinstance(value, Settings) else value
        options = get_args(field.annotation) if NoneType in get_args(field.annotation) else [field.annotation]
        inner: Any = next(filter(_is_settings, options), None)
        if inner and isinstance(value, dict):
            if issubclass(inner, Component) and value.get("kind") in kinds(inner):
                inner = inner.MEMBERS[value["kind"]]
            value = with_defaults(inner, value)
        if key in plain or not field.is_required():
            full[key] = value
    return plain | full


def _is_settings(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Settings)


_AS_ITS_OWN_CLASS = cast(Any, SerializeAsAny)()


class _ByKind:
    def __get_pydantic_core_schema__(self, family: type[Component], handler: GetCoreSchemaHandler) -> Any:
        def build(value: Any) -> Any:
            plain = isinstance(value, dict)
            return component_class(family, value.get("kind")).model_validate(value) if plain else value

        return handler.generate_schema(Annotated[family, _AS_ITS_OWN_CLASS, BeforeValidator(build)])


AnyKind = Annotated[C, _ByKind()]  # of a field that holds any member of a family
