"""Runs' configs as plain, flat data: choosing runs by their keys, and telling them apart."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dcep.analysis.spec import same_value
from dcep.archive.reader import Archive
from dcep.archive.schema import file_name
from dcep.core.settings import choices
from dcep.errors import InputError
from dcep.study.overrides import parse_overrides
from dcep.study.sharing.wording import listing, text_of

FlatConfig = dict[str, Any]  # hashable values by dotted key; a group's own key has the name of its option
FlatConfigs = dict[str, FlatConfig]  # by run id

NOT_KEYS = ("run_id", "oracle", "config", "digest")
MAX_NESTING = 32


@dataclass(frozen=True)
class StoredInput:
    """Equal to any other with the same content."""

    digest: str
    path: str = field(compare=False)

    def __str__(self) -> str:
        return self.path


def configs_of(archive: Archive) -> FlatConfigs:
    runs, inputs, configs = archive.summary("runs"), archive.manifest["inputs"], {}
    for run in runs.iter_rows(named=True):
        plain = archive.config(run) if "config" in run else _listed(run)
        configs[run["run_id"]] = {
            key: StoredInput(inputs[value], value) if "." in key and value in inputs else value
            for key, value in _choices(plain).items()
        }
    if len(configs) < runs.height or not all(type(each.get("seed")) is int for each in configs.values()):
        raise InputError(f"{archive.source / file_name('runs')}: expected each run once, with a seed")
    return configs


def _listed(run: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in run.items() if key not in NOT_KEYS}


def _choices(plain: Mapping[str, Any]) -> FlatConfig:
    """Less the logging options, which change no result, and a query's text that follows from other keys."""
    config = dict(_leaves({key: value for key, value in plain.items() if key != "log"}))
    if "query.selectivity" in config and config.get("query") != "custom":
        config.pop("query.text", None)
    return config


def _leaves(plain: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    for key, value in plain.items():
        if isinstance(value, dict) and len(path) < MAX_NESTING:
            yield from _leaves(value, (*path, key))
        else:
            yield ".".join(path if key == "name" and len(path) == 1 else (*path, key)), _scalar(value)


def _scalar(value: Any) -> Any:
    if value == "inf":
        return float("inf")
    if isinstance(value, str | int | float | None):
        return value
    return json.dumps(value, default=str, separators=(",", ":"))


def values_of(configs: Iterable[FlatConfig], key: str) -> list[Any]:
    """Those of the runs that have the key, each once."""
    return list(dict.fromkeys(config[key] for config in configs if key in config))


def keys_of(configs: Iterable[FlatConfig]) -> list[str]:
    return list(dict.fromkeys(key for config in configs for key in config))


def parsed(words: Iterable[str]) -> list[tuple[str, list[Any]]]:
    """Each of the form KEY=VALUE,... Unlike an override, none replaces an earlier one."""
    return [(key, list(values)) for word in words for key, values in parse_overrides([word]).items()]


def selected(configs: FlatConfigs, key: str, wanted: Sequence[Any], archive: Archive) -> FlatConfigs:
    """The runs in which the key has one of these values."""
    found = values_of(configs.values(), key)
    if not found:
        raise InputError(
            f"{key}: no run of {archive.source} has it; {choices(key, keys_of(configs.values()))}"
        )
    fitting = [value for value in found if any(_is(value, each) for each in wanted)]
    if not fitting:
        raise InputError(
            f"{key}: no run of {archive.source} has {listing(wanted)}; there is {listing(found)}"
        )
    return {id: config for id, config in configs.items() if key in config and config[key] in fitting}


def _is(value: Any, wanted: Any) -> bool:
    return same_value(value, _scalar(wanted)) or str(value) == str(wanted)


def telling_keys(rows: Sequence[Mapping[str, Any]], preferred: Sequence[str]) -> list[str]:
    """Enough keys to tell all the rows apart: the preferred ones that vary, and others as far as needed."""
    every = sorted(keys_of(map(dict, rows)), key=lambda key: key.count("."))
    varying = [key for key in dict.fromkeys([*preferred, *every]) if len({row.get(key) for row in rows}) > 1]
    keys: list[str] = []
    classes = [0] * len(rows)
    for key in varying:
        numbers: dict[Any, int] = {}
        finer = [
            numbers.setdefault((old, row.get(key)), len(numbers))
            for old, row in zip(classes, rows, strict=True)
        ]
        # One entry of a mapping, such as scenario.sources.A, would pass for all that differs in it.
        same_mapping = any(key.split(".")[:2] == told.split(".")[:2] for told in keys)
        if key in preferred or same_mapping or len(numbers) > len(set(classes)):
            keys.append(key)
            classes = finer
    return keys


def key_column(key: str, values: Sequence[Any]) -> pl.Series:
    """Numbers stay numbers; anything else is text."""
    if all(
        value is None or (type(value) in (int, float) and not 2**53 < abs(value) < 1e999) for value in values
    ):
        return pl.Series(key, values, strict=False)
    return pl.Series(key, [None if value is None else text_of(value) for value in values], pl.String)
