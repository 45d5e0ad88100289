"""Typed settings, and the errors that name the key at fault."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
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

# A key that brings in a part of the model. Only the runs that have that part store it.
IF_GIVEN = Field(exclude_if=lambda value: value in (None, {}))


class Settings(BaseModel):
    """A validated, immutable block of config."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, validate_default=True)

    def named_parts(self) -> Iterable["Settings"]:
        """Those that it uses without a block of their own, such as the functions in a query's text."""
        return ()


S = TypeVar("S", bound=Settings)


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
        known += _keys_at(model, path[:-1])
        message = f"unknown key; {choices(str(fault['loc'][-1]), {str(k) for k in known if k not in wrong})}"
    elif fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "is missing"
    else:
        message = f"{fault['msg'].replace('Input should be', 'expected', 1)}, found {fault['input']!r:.60}"
    cause = fault["ctx"]["error"] if fault["type"] == "value_error" else None
    raise InputError(f"{key}: {message}" if key else message) from cause


def _keys_at(annotation: Any, path: list[int | str]) -> list[str]:
    """Of the block there. One that is null by default, or one of many, has not been filled with them."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        fields = annotation.model_fields
        if not path:
            return [] if "kind" in fields or "seed" in fields else list(fields)
        return _keys_at(fields[path[0]].annotation, path[1:]) if path[0] in fields else []
    inner = path[1:] if get_origin(annotation) in (dict, list) else path
    return [key for each in get_args(annotation) for key in _keys_at(each, inner)]


def choices(wrong: str, known: Iterable[str]) -> str:
    """What to write in place of a name that does not exist."""
    names = sorted(known)
    longer = [name for name in names if name.startswith(f"{wrong.lower()}_")]
    close = difflib.get_close_matches(wrong.lower(), longer, n=1) or difflib.get_close_matches(
        wrong.lower(), names, n=1
    )
    listed = f"expected one of {', '.join(names)}" if names else "there are none here"
    return f"did you mean {close[0]}? ({listed})" if close else listed
