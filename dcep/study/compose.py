"""From one value per key to a validated config."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dcep.core.parts import AnyKind, Component, block_class, built_in_kinds, part_class, with_defaults
from dcep.core.settings import Settings, choices, validated
from dcep.errors import InputError
from dcep.locations import OWN_CONFIG
from dcep.net.networks.radio import WifiPart
from dcep.net.phy import DEFAULT_PHY, Phy
from dcep.sim.applications import CONTINUOUS, IF_SET, PROXIMITY, applications_of, keys_of
from dcep.sim.config import RunConfig
from dcep.sim.run import checked
from dcep.study.options import (
    GROUPS,
    MAIN_GROUPS,
    OPTIONAL_GROUPS,
    PLUGGABLE,
    config_files,
    merge_options,
    options,
    own_options,
)

Picks = tuple[tuple[str, str], ...]  # groups and their options

_last_seen: object = None


def notice_edits() -> None:
    """For a process that outlives one command. To look at the files for each run would slow planning."""
    global _last_seen
    if (seen := own_options()) != _last_seen:
        _with_options.cache_clear()
        _fragment.cache_clear()
        config_files.cache_clear()
        _last_seen = seen


def _is_option(project: Path, group: str, option: str) -> bool:
    known = config_files(project).options
    if option not in known.get(group, ()):
        known[group] = options(group)
    return option in known[group]


@cache
def _with_options(project: Path, picks: Picks) -> dict[str, Any]:
    """Cached, as a sweep has far fewer combinations of options than runs."""
    for group, option in picks:
        if not _is_option(project, group, option):
            raise InputError(f"{group}: unknown option {option!r}; {choices(option, options(group))}")
    plain, chosen = merge_options(dict(picks))
    plain.pop("hydra", None)
    for group in GROUPS:
        if chosen.get(group) is None and group not in MAIN_GROUPS:
            continue  # the code has a default
        if group not in chosen:
            raise InputError(f"{OWN_CONFIG}/config.yaml: replaces dcep's own, so it must choose a {group}")
        if not plain.get(group) or not isinstance(plain[group], dict):
            raise InputError(f"{OWN_CONFIG}/{group}/{chosen[group]}.yaml: expected the keys of a {group}")
        plain[group]["name"] = chosen[group]
    return with_defaults(RunConfig, plain)


def _with_plug_ins(plain: dict[str, Any]) -> dict[str, Any]:
    """A copy, with their defaults as their files have them now, and the keys that options like them share."""
    plain = dict(plain)
    for group in filter(plain.get, PLUGGABLE):
        family, kind = family_of(group), plain[group].get("kind")
        if kind not in built_in_kinds(family):
            with suppress(ValueError):  # an unknown kind, which validation reports with its line
                found = part_class(family, kind)
                shared = _fragment(Path.cwd(), group, found.FRAGMENT) if found.FRAGMENT else {}
                plain[group] = with_defaults(found, shared | plain[group])
    return plain


@cache
def family_of(group: str) -> type[Component]:
    return cast(type[Component], block_class(RunConfig.model_fields[group].annotation))


@cache
def _fragment(project: Path, group: str, name: str) -> dict[str, Any]:
    return merge_options({group: name})[0].get(group) or {}


def option_settings(group: str, option: Any) -> dict[str, Any]:
    return dict(_with_plug_ins(_with_options(Path.cwd(), ((group, str(option)),)))[group])


def run_config(values: Mapping[str, Any]) -> RunConfig:
    """`values` holds options by group, and settings by dotted key. A trace's path chooses its option."""
    return checked(resolved(composed(values)))


def composed(values: Mapping[str, Any]) -> dict[str, Any]:
    """As plain data, with the keys that its applications have."""
    values = {group: "trace" for group in GROUPS if f"{group}.trace" in values} | dict(values)
    picks = tuple((group, str(values[group])) for group in GROUPS if group in values)
    plain = _with_plug_ins(_with_options(Path.cwd(), picks))
    text = plain["query"].get("text")
    plain["continuous"] = values.get("continuous", plain["continuous"])
    if "placement" not in values and CONTINUOUS not in applications_of(plain):
        plain["placement"] = None  # range queries have their brokers
    if plain.get("phy") and "phy" not in values and _lacks_radio(plain["network"]):
        plain["phy"] = None  # a scenario's choice must not rule out network=ideal
    own = keys_of(plain) | IF_SET
    _check_keys(values, plain, own)
    for key, value in values.items():
        if key not in GROUPS:
            assign(plain, key, value)
    if plain.get("phy"):
        _follow_phy(plain, values)
    if isinstance(plain["query"], dict) and plain["query"].get("text") != text:
        plain["query"]["name"] = "custom"  # its results must not pass for the named query's
    return {key: value for key, value in plain.items() if key in own or key not in RunConfig.model_fields}


def _lacks_radio(network: dict[str, Any]) -> bool:
    with suppress(ValueError):  # an unknown kind, which validation reports
        return not issubclass(part_class(family_of("network"), network.get("kind")), WifiPart)
    return False


class _ChosenPhy(Settings):
    phy: AnyKind[Phy]


def _follow_phy(plain: dict[str, Any], values: Mapping[str, Any]) -> None:
    """Rates that were not given are the standard's own, and a transmit power sets the range."""
    phy, network = validated(_ChosenPhy, {"phy": resolved(plain)["phy"]}).phy, plain["network"]
    in_file = _fragment(Path.cwd(), "network", network["name"])
    for key, mbps in phy.default_rates().items():
        given = f"network.{key}" in values or key in in_file
        if not given and network.get(key) == DEFAULT_PHY.default_rates()[key]:
            assign(plain, f"network.{key}", mbps)
    if phy.range_m and "scenario.range_m" not in values:
        assign(plain, "scenario.range_m", phy.range_m)


def resolved(plain: dict[str, Any]) -> dict[str, Any]:
    """With interpolations such as ${seed} filled in; `plain` itself if it has none."""
    if "${" not in repr(plain):
        return plain
    try:
        return OmegaConf.to_container(OmegaConf.create(plain), resolve=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def continuous_config(values: Mapping[str, Any]) -> RunConfig:
    """For what takes only continuous queries on a workload's own readings."""
    config = run_config(values)
    if config.applications != [CONTINUOUS]:
        raise InputError("overrides: proximity events, mobile queries and own applications need `dcep run`")
    return config


def _check_keys(keys: Iterable[str], plain: dict[str, Any], own: set[str]) -> None:
    """A key that would change nothing must not seem to."""
    for key in keys:
        block = key.partition(".")[0]
        if block in OPTIONAL_GROUPS and not plain.get(block):
            example = ["NAME", *options(block)][-1]
            raise InputError(f"{key}: first choose an option, as in {block}={example}")
        if block in RunConfig.model_fields and block not in own and block != "continuous":
            applications = applications_of(plain)
            fed = " or workload=proximity" * (applications == [PROXIMITY])
            choose = "choose a placement, or " * (block in ("placement", "objective") and "query" in own)
            hint = f"{choose}add a continuous query with continuous=true{fed}"
            raise InputError(f"{key}: does not apply to {' and '.join(applications)}; {hint}")


def assign(plain: dict[str, Any], key: str, value: Any) -> None:
    """Copies the mappings that it changes, which other runs share."""
    *path, last = key.split(".")
    if len(path) == 1 and path[0] in GROUPS and last in ("kind", "name"):
        raise InputError(f"{key}: cannot be overridden; choose an option with {path[0]}=NAME")
    for depth, part in enumerate(path, start=1):
        inner = {} if plain.get(part) is None else plain[part]
        if not isinstance(inner, dict):
            raise InputError(f"{key}: {'.'.join(path[:depth])} has no keys; set it as a whole")
        plain[part] = dict(inner)
        plain = plain[part]
    merges = isinstance(value, dict) and isinstance(plain.get(last), dict)  # as in Hydra
    merges = merges and value.get("kind") in (None, plain[last].get("kind"))  # another kind has other keys
    plain[last] = plain[last] | value if merges else value
