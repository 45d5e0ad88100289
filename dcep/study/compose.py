"""From one value per key to a validated config."""

import copy
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dcep.errors import InputError
from dcep.locations import CONFIG
from dcep.settings import choices
from dcep.simulation.config import RunConfig
from dcep.study.overrides import options

GROUPS = ("scenario", "query", "placement", "network", "workload")


def yaml_fault(error: yaml.YAMLError) -> InputError:
    mark = getattr(error, "problem_mark", None)
    return InputError(f"{mark.name}:{mark.line + 1}: {getattr(error, 'problem', '')}" if mark else str(error))


@cache
def _composed(picks: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    """Hydra takes up to a quarter of a second, so it is asked once per combination of options."""
    for group, option in picks:
        if option not in options(group):
            raise InputError(f"{group}: unknown option {option!r}; {choices(option, options(group))}")
    try:
        with initialize_config_dir(str(CONFIG), version_base="1.3"):
            config = compose(
                "config", [f"{group}={option}" for group, option in picks], return_hydra_config=True
            )
    except yaml.YAMLError as error:
        raise yaml_fault(error) from None
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(f"{CONFIG}: {str(error).splitlines()[0]}") from None
    plain: Any = OmegaConf.to_container(config)
    chosen = plain.pop("hydra")["runtime"]["choices"]
    for group in GROUPS:
        plain[group]["name"] = chosen[group]
    return dict(plain)


def option_keys(group: str, option: Any) -> list[str]:
    return list(_composed(((group, str(option)),))[group])


def run_config(values: Mapping[str, Any]) -> RunConfig:
    """`values` holds options by group, and settings by dotted key. A trace's path chooses its option."""
    values = {group: "trace" for group in GROUPS if f"{group}.trace" in values} | dict(values)
    plain = copy.deepcopy(
        _composed(tuple((group, str(values[group])) for group in GROUPS if group in values))
    )
    text = plain["query"]["text"]
    for key, value in values.items():
        if key not in GROUPS:
            assign(plain, key, copy.deepcopy(value))
    if isinstance(plain["query"], dict) and plain["query"]["text"] != text:
        plain["query"]["name"] = "custom"  # its results must not pass for the named query's
    if "${" in repr(plain):
        try:
            plain = OmegaConf.to_container(OmegaConf.create(plain), resolve=True)  # type: ignore[assignment]
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    return RunConfig.checked(plain)


def assign(plain: dict[str, Any], key: str, value: Any) -> None:
    *path, last = key.split(".")
    if len(path) == 1 and path[0] in GROUPS and last in ("kind", "name"):
        raise InputError(f"{key}: cannot be overridden; choose an option with {path[0]}=NAME")
    for depth, part in enumerate(path, start=1):
        if plain.get(part) is None:
            plain[part] = {}
        plain = plain[part]
        if not isinstance(plain, dict):
            raise InputError(f"{key}: {'.'.join(path[:depth])} has no keys; set it as a whole")
    if isinstance(value, dict) and isinstance(plain.get(last), dict):
        plain[last] |= value  # as in Hydra
    else:
        plain[last] = value
