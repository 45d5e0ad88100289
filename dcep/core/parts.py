"""The registry of parts: from a `kind` to the class that implements it, built in or plugged in."""

import ast
import importlib
import inspect
import json
import pkgutil
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from types import ModuleType, NoneType
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast, get_args

from pydantic import (
    BeforeValidator,
    GetCoreSchemaHandler,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
)

from dcep.core.blame import ORIGINS, Suspects, own_code, place_of, shown
from dcep.core.settings import Settings, choices
from dcep.core.sources import DIGEST, Source, imported, plug_in_kinds, source_of
from dcep.errors import InputError, PartError
from dcep.locations import OWN_CONFIG


class Component(Settings):
    """A swappable part. A direct subclass is a family, whose `group` is the folder of its plug-ins.

    A built-in member registers with `kind="..."`. A plug-in's kind is the name of its file.
    """

    kind: str = ""
    name: str = ""  # the config option that chose it

    GROUP: ClassVar[str] = ""
    KIND: ClassVar[str]
    MEMBERS: ClassVar[dict[str, type["Component"]]]  # the built-in ones of its family, by kind
    BASES: ClassVar[str] = ""  # what a plug-in derives from, if not from the family itself
    FRAGMENT: ClassVar[str] = ""  # the YAML file of its group with the keys that options like it share

    def __init_subclass__(cls, kind: str = "", group: str = "", **others: Any) -> None:
        super().__init_subclass__(**others)
        if Component in cls.__bases__:
            cls.MEMBERS = {}
        if group:
            cls.GROUP = group
        if kind:
            cls.KIND = kind
        if kind and cls.__module__.startswith("dcep."):  # no digest would cover any other's source
            cls.MEMBERS[kind] = cls

    def __setattr__(self, name: str, value: Any) -> None:
        if self.model_config["frozen"] and not name.startswith("_"):  # pydantic would only count its errors
            raise AttributeError(f"a part cannot set self.{name}: its settings are fixed, and runs share it")
        super().__setattr__(name, value)

    @classmethod
    def option(cls) -> Self:
        """With its defaults."""
        return cls.model_construct(kind=cls.KIND, name=cls.KIND)

    def input_files(self) -> dict[str, Path]:
        """The files that it reads, by key. A run's id holds their content in place of their paths."""
        return {}


C = TypeVar("C", bound=Component)

_SCALARS = frozenset({str, int, float, bool, NoneType})
_sources: dict[tuple[type[Component], str], Source] = {}  # of each loaded plug-in, by class and kind


@cache
def modules(package: str) -> dict[str, ModuleType]:
    """Imports those of a package, `base` and private ones aside."""
    names = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    public = (name for name in names if name != "base" and not name.startswith("_"))
    return {name: importlib.import_module(f"{package}.{name}") for name in public}


def built_in_kinds(family: type[Component]) -> list[str]:
    """They are in the family's own module or, if that is a `base`, in the modules beside it."""
    if family.__module__.endswith(".base"):
        modules(family.__module__.removesuffix(".base"))
    return sorted(family.MEMBERS)


def kinds(family: type[Component]) -> list[str]:
    """With the plug-ins, of which it executes none."""
    return sorted({*built_in_kinds(family), *(plug_in_kinds(family.GROUP) if family.GROUP else ())})


def part_class(family: type[C], kind: object, digest: object = None) -> type[C]:
    """Executes a plug-in, unless it lacks the `digest` of a stored config. An unknown kind is a ValueError.

    Whatever a config names, nothing is imported but a family's own modules and the plug-ins of its group.
    """
    source = source_of(family.GROUP, kind) if family.GROUP and isinstance(kind, str) else None
    ORIGINS.update(source.origins if source else {})
    if kind in built_in_kinds(family):
        if source:  # one part's results must not pass for another's
            raise InputError(f"{place_of(source.files[0], 1)}: dcep has a {source} of its own; rename yours")
        return cast(type[C], family.MEMBERS[str(kind)])
    if not source:
        lacking = f", with no {OWN_CONFIG / family.GROUP}/{kind}.py" * bool(family.GROUP)
        raise ValueError(f"unknown kind {kind!r}{lacking}; {choices(str(kind), kinds(family))}")
    check_unchanged(source, digest or source.digest)
    with own_code(str(source), source.files):
        members = {} if source.part else vars(imported(source))
    found = source.part or _class_in(members, family, source)
    _sources[found, source.kind] = source
    return found


def kind_of(part: type[Component]) -> str:
    """Of a class that is in no file: `NearestChild` is nearest_child, unless it says `kind="..."`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", part.__name__)
    return str(vars(part).get("KIND") or words.lower().strip("_"))


def check_unchanged(source: Source, digest: object) -> None:
    if digest != source.digest:
        path = shown(source.files[0])
        raise InputError(f"{source}: its source ({path}) has changed since the run was planned")


def _class_in(members: dict[str, Any], family: type[C], source: Source) -> type[C]:
    if source.attribute:
        candidates, homes = [members.get(source.attribute)], list(source.modules)
    else:
        candidates, homes = list(members.values()), [source.main]
    classes = [each for each in candidates if isinstance(each, type) and issubclass(each, family)]
    own = [each for each in dict.fromkeys(classes) if each.__module__ in homes]
    concrete = [each for each in own if not inspect.isabstract(each)]
    if not own:
        wanted = f"{source.attribute} to be a" if source.attribute else "a"
        base = family.BASES or f"dcep.{family.__name__}"
        raise PartError(f"{shown(source.files[0])}:1: expected {wanted} class that derives from {base}")
    if not concrete:
        lacking = ", ".join(sorted(own[-1].__abstractmethods__))
        raise PartError(f"{_place(own[-1], source)}: {own[-1].__name__} does not implement {lacking}")
    if len(concrete) > 1:
        names = ", ".join(each.__name__ for each in concrete)
        raise PartError(f"{_place(concrete[1], source)}: expected one part in a file, found {names}")
    return concrete[0]


def _place(part_class: type[Component], source: Source, name: str = "") -> str:
    """The file and line of a plug-in's class, or of its method `name`."""
    path, code = source.modules.get(part_class.__module__) or source.modules[source.main]
    classes = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.ClassDef))
    own = [node for node in classes if node.name == part_class.__name__][:1]
    methods = [each for node in own for each in node.body if getattr(each, "name", None) == name]
    return place_of(path, next((node.lineno for node in (*methods, *own)), 1))


def built(family: type[C], plain: dict[str, Any]) -> C:
    """From a block of config."""
    kind, name = plain.get("kind"), plain.get("name")
    if kind != name and name in plug_in_kinds(family.GROUP) - {*built_in_kinds(family)}:
        raise InputError(f"{_line_of_kind(family, name)}expected `kind: {name}`, or {name}.py is not used")
    try:
        found = part_class(family, kind, plain.get(DIGEST))
    except ValueError as error:
        raise ValueError(f"{_line_of_kind(family, name)}{error}") from None
    if not (source := _sources.get((found, str(kind)))):
        return found.model_validate(plain)
    with own_code(str(source), source.files, InputError, ValidationError):
        return _as_stored(found.model_validate({key: plain[key] for key in plain if key != DIGEST}), source)


def named(family: type[C], kind: str) -> C:
    """A part that has no block of config, as a query or a file names it. Unknown, it is a ValueError."""
    return built(family, {"kind": kind, "name": kind})


def _line_of_kind(family: type[Component], name: object) -> str:
    """Leads a message, if the option is the project's own."""
    for path in (path for path in (OWN_CONFIG / family.GROUP).glob("*.yaml") if path.stem == name):
        lines = enumerate(path.read_bytes().splitlines(), start=1)
        return f"{path}:{next((number for number, line in lines if b'kind:' in line), 1)}: "
    return ""


def _as_stored(part: C, source: Source) -> C:
    """Jobs get their settings from the stored config, so it must give the same ones in every process."""
    try:
        stored = part.model_validate(json.loads(json.dumps(part.model_dump(mode="json"), allow_nan=False)))
        if dict(stored) == dict(part) and not any(isinstance(each, set | frozenset) for _, each in part):
            return stored
    except ValueError:
        pass
    raise PartError(
        f"{_place(type(part), source)}: expected settings that JSON can hold: "
        "finite numbers, text, booleans, None, lists and dicts"
    )


def source_behind(part: Component) -> Source | None:
    """None if it is built in."""
    return _sources.get((type(part), part.kind))


def fault(part: Component, method: str, what: str) -> InputError:
    """For a wrong answer of one of its methods."""
    source = source_behind(part)
    place = f" ({_place(type(part), source, method)})" if source else ""
    return PartError(f"{part.GROUP}={part.name or part.kind}: {what}{place}")


@cache
def _file_of(built_in: type) -> Path:
    return Path(inspect.getfile(built_in))


def guarded(part: Component, *passing: type[Exception]) -> AbstractContextManager[None]:
    """Around a call of its code, outside a run or where more than InputError has a meaning."""
    source = source_behind(part)
    files = source.files if source else [_file_of(type(part))]
    return own_code(f"{part.GROUP}={part.name or part.kind}", files, InputError, *passing)


def blocks_in(value: object) -> Iterator[Settings]:
    """At any depth."""
    if isinstance(value, Settings):
        yield value
        value = vars(value)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if type(inner) not in _SCALARS:  # to ask a pydantic class for its instances is slow
            yield from blocks_in(inner)


def sources_behind(parts: Iterable[Settings]) -> list[Source]:
    """Of the plug-ins among them, each once."""
    if not _sources:  # none is loaded, so `parts` need not be gone through
        return []
    sources = (source_behind(each) for each in parts if isinstance(each, Component))
    return list({str(each): each for each in sources if each}.values())


def suspects(sources: list[Source]) -> Suspects:
    return {str(source): source.files for source in sources}


def with_defaults(model: type[Settings], plain: dict[str, Any]) -> dict[str, Any]:
    """With every key that has a default, here and in its blocks. It loads no plug-in."""
    full = {}
    for key, field in model.model_fields.items():
        value = plain.get(key, field.default)
        value = value.model_dump() if isinstance(value, Settings) else value
        inner: Any = block_class(field.annotation)
        if inner and isinstance(value, dict):
            if issubclass(inner, Component) and value.get("kind") in built_in_kinds(inner):
                value = with_defaults(inner.MEMBERS[value["kind"]], value)
            elif not (issubclass(inner, Component) and inner.GROUP):  # a plug-in may have other defaults
                value = with_defaults(inner, value)
        if key in plain or not (field.is_required() or field.default_factory):
            full[key] = value
    return plain | full


def block_class(annotation: Any) -> type[Settings] | None:
    """Of a field that holds a block, or may."""
    for option in get_args(annotation) if NoneType in get_args(annotation) else [annotation]:
        plain = getattr(option, "__origin__", option)  # without what `Annotated` adds
        if isinstance(plain, type) and issubclass(plain, Settings):
            return plain
    return None


def _stored(part: Component, info: SerializationInfo) -> dict[str, Any]:
    source = source_behind(part)
    return part.model_dump(mode=info.mode) | ({DIGEST: source.digest} if source else {})


class _ByKind:
    def __get_pydantic_core_schema__(self, family: type[Component], handler: GetCoreSchemaHandler) -> Any:
        build = BeforeValidator(lambda value: built(family, value) if isinstance(value, dict) else value)
        return handler.generate_schema(
            Annotated[family, build, PlainSerializer(_stored, when_used="unless-none")]
        )


AnyKind = Annotated[C, _ByKind()]  # of a field that holds any member of a family
