"""The config groups and their files: a project's own, laid over the packaged ones.

Hydra works out which files a choice of options takes, and in which order. Its `compose` would also parse each
file anew and build Hydra's own config, which takes five times as long; so this module uses its inner parts.
"""

import json
from collections.abc import Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple, cast

from hydra import version
from hydra._internal import defaults_list as listing
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf._utils import get_yaml_loader
from omegaconf.errors import OmegaConfBaseException

from dcep.core.sources import is_passed, plug_in_kinds
from dcep.errors import InputError
from dcep.locations import CONFIG, OWN_CONFIG
from dcep.study.yaml_files import parse_yaml

MAIN_GROUPS = ("scenario", "query", "placement", "network", "workload")
_COMPONENTS = ("transport", "cep", "splitting", "activation", "resource_manager", "data_store", "dispatcher")
OPTIONAL_GROUPS = ("phy", "communication", "proximity", "mobile_query", "application")
GROUPS = (*MAIN_GROUPS, "adaptation", "migration", *_COMPONENTS, *OPTIONAL_GROUPS)
_BUILT_IN = ("phy", "communication", "query", "proximity", "mobile_query")
PLUGGABLE = tuple(group for group in GROUPS if group not in _BUILT_IN)
PACKAGED = "_packaged_"  # before a name, it reaches the packaged file even if the project has replaced it


def options(group: str, roots: tuple[Path, ...] = (OWN_CONFIG, CONFIG)) -> list[str]:
    files = {path.stem for root in roots for path in (root / group).glob("[!_.]*.yaml")}
    return sorted(files | plug_in_kinds(group) if group in PLUGGABLE else files)


def option_file(group: str, option: str) -> Path:
    """On Hydra's search path, the project's file would lose to the packaged one."""
    own = OWN_CONFIG / group / f"{option}.yaml"
    return own if own.exists() else CONFIG / group / f"{option.removeprefix(PACKAGED)}.yaml"


def replaced_files() -> list[Path]:
    """The project's files that change what a packaged name means."""
    patterns = "config.yaml", *(f"{group}/[!.]*.yaml" for group in GROUPS)
    pairs = (
        (own, CONFIG / own.relative_to(OWN_CONFIG)) for p in patterns for own in sorted(OWN_CONFIG.glob(p))
    )
    return [own for own, packaged in pairs if packaged.exists() and packaged.read_bytes() != own.read_bytes()]


def own_options() -> object:
    """Changes whenever a choice of options may come to mean something else."""
    files = {path: path.read_bytes() for path in OWN_CONFIG.rglob("[!.]*.yaml") if path.is_file()}
    return files, [{(kind, is_passed(group, kind)) for kind in plug_in_kinds(group)} for group in PLUGGABLE]


def has_key(plain: Any, key: str) -> bool:
    first, _, rest = key.partition(".")
    return isinstance(plain, dict) and first in plain and (not rest or has_key(plain[first], rest))


def value_at(plain: Any, key: str) -> Any:
    """None if there is no such key. A group's value is the name of its option."""
    for part in key.split("."):
        plain = plain.get(part) if isinstance(plain, dict) else None
    return plain.get("name") if key in GROUPS and isinstance(plain, dict) else plain


def merge_options(chosen: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, str | None]]:
    """What Hydra composes from these options by group; and the option that each group then has."""
    repository = config_files(Path.cwd())
    try:
        listed, choices = repository.listed(chosen)
        layers = [repository.keys_in(path, package) for path, package in listed]
        if any(repository.parsed(path).is_open for path, _ in listed):  # with rules of their own in a merge
            layers = [OmegaConf.to_container(OmegaConf.merge(*layers))]
        return reduce(_merged, layers, {}), choices
    except RecursionError:
        reason = f"a file lists itself in its defaults; the packaged one is {PACKAGED}NAME"
    except (HydraException, OmegaConfBaseException, ValueError, TypeError, OSError) as error:
        reason = (str(error).strip() or str(error.__cause__)).splitlines()[0]
    # Hydra does not always say which file is at fault.
    files = [OWN_CONFIG / "config.yaml", *(OWN_CONFIG / g / f"{option}.yaml" for g, option in chosen.items())]
    raise InputError(f"{' or '.join(str(file) for file in files if file.exists()) or OWN_CONFIG}: {reason}")


def _merged(earlier: Any, later: Any) -> Any:
    """Its mappings are new, so that none is shared with a cached file."""
    if not isinstance(later, dict):
        return later
    earlier = earlier if isinstance(earlier, dict) else {}
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _names_if_asked(overrides: Any, defaults_list: list[Any], self_added: bool) -> Any:
    """What `${group}` means in a defaults list. Hydra works it out for every file, in 80 % of its time."""
    asked = any(each.is_interpolation() for each in defaults_list)
    return _names(overrides, defaults_list, self_added) if asked else None


_names = listing._create_interpolation_map
listing._create_interpolation_map = _names_if_asked


class _File(NamedTuple):
    for_hydra: ConfigResult
    plain: dict[str, Any]
    shape: str  # all that Hydra's choice of files takes from it
    is_open: bool  # whether it has interpolations or missing values


class _Listing(NamedTuple):
    files: list[tuple[str, str | None]]  # in order, each with its package
    choices: dict[str, str | None]  # by group


class _ConfigFiles(ConfigRepository):
    """Hydra's view of the files, each of which it reads once."""

    def __init__(self) -> None:
        self.sources = []
        self.options: dict[str, list[str]] = {}  # that each group had when last looked at
        self._parsed: dict[str, _File] = {}
        self._lists: dict[object, tuple[Mapping[str, str], DefaultsList]] = {}  # by the options' shapes

    def listed(self, chosen: Mapping[str, str]) -> _Listing:
        """Hydra is slow to list the files, so options of one shape take each other's place."""
        paths = {group: f"{group}/{option}" for group, option in chosen.items()}
        shapes = tuple((g, self.config_exists(path) and self.parsed(path).shape) for g, path in paths.items())
        first, listed = self._lists.get(shapes) or (dict(chosen), self._list(chosen))
        taken = (self.parsed(str(each.config_path)) for each in listed.defaults)
        if shapes not in self._lists and not any("${" in file.shape for file in taken):  # which go by names
            self._lists[shapes] = first, listed
        own = {("config", f"{group}/{option}"): paths[group] for group, option in first.items()}
        places = ((str(each.parent), str(each.config_path), each.package) for each in listed.defaults)
        files = [(own.get((parent, path), path), package) for parent, path, package in places]
        return _Listing(files, listed.overrides.known_choices | dict(chosen))

    def _list(self, chosen: Mapping[str, str]) -> DefaultsList:
        version.setbase("1.3")
        overrides = [Override(OverrideType.CHANGE, g, ValueType.ELEMENT, name) for g, name in chosen.items()]
        return create_defaults_list(self, "config", overrides, prepend_hydra=False, skip_missing=False)

    def group_exists(self, config_path: str) -> bool:
        return config_path in GROUPS

    def config_exists(self, config_path: str) -> bool:
        return config_path in self._parsed or self._find(config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult | None:
        return self.parsed(config_path).for_hydra if self.config_exists(config_path) else None

    def parsed(self, config_path: str) -> _File:
        if config_path not in self._parsed:
            self._parsed[config_path] = self._parse(*self._find(config_path) or ())
        return self._parsed[config_path]

    def keys_in(self, config_path: str, package: str | None) -> Any:
        """Placed under the dotted key `package`."""
        plain = self.parsed(config_path).plain
        for key in reversed(package.split(".") if package else []):
            plain = {key: plain}
        return plain

    def _find(self, config_path: str) -> tuple[Path, str, bytes] | None:
        group, _, option = config_path.removesuffix(".yaml").rpartition("/")
        path = option_file(group, option)
        if path.is_file() and not is_passed(group, option):  # a class owes nothing to a file of its name
            return path, group, path.read_bytes()
        if group in PLUGGABLE and option in plug_in_kinds(group):  # which need no YAML of their own
            return path, group, json.dumps({"kind": option}).encode()
        return None

    def _parse(self, path: Path, group: str, content: bytes) -> _File:
        plain = parse_yaml(content, path, group, get_yaml_loader()) or {}
        if not isinstance(plain, dict):
            raise InputError(f"{path}: expected the keys of a {group or 'run'}")
        config = OmegaConf.create(plain)
        defaults = self._create_defaults_list(str(path), self._extract_defaults_list(str(path), config))
        header = ConfigSource._get_header_dict(content.decode())
        result = ConfigResult("dcep", str(path), config, header, defaults)
        keys = cast(dict[str, Any], OmegaConf.to_container(config))
        is_open = any(mark in repr(keys) for mark in ("${", "???"))
        return _File(result, keys, repr([header, plain.get("defaults")]), is_open)


@cache
def config_files(project: Path) -> _ConfigFiles:
    return _ConfigFiles()
