"""Sets two archives side by side: what differs between them, and by how much their metrics do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.measures import MEASURES
from dcep.analysis.metrics import event_delays
from dcep.analysis.statistics import Estimate
from dcep.archive.digest import frame_digest
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.settings import choices
from dcep.sharing.conditions import conditions
from dcep.sharing.configs import (
    Configs,
    InputFile,
    configs_of,
    keys_of,
    listing,
    selected,
    telling_keys,
    text_of,
)
from dcep.sharing.matching import Case, match, one_sided
from dcep.sharing.measuring import Values, chosen, metrics_of
from dcep.study.overrides import parse_overrides
from dcep.units import SECOND

COMMON_DELAY = "common_delay_mean_s"  # on just the events that both runs of a pair delivered

Pair = tuple[str, str]
_COUNTED_BY = {"readings": "readings", "expected_events": "expected"}  # conditions that have a metric


class Result(NamedTuple):
    """One metric in one case, over the seeds on which both sides have a value."""

    case: dict[str, str]  # the keys that tell it from the other cases
    metric: str
    a: float | None
    b: float | None
    difference: Estimate  # B less A
    ratio: Estimate  # B over A
    unlike: list[str]  # the conditions that differ within a pair


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    pairs: int
    equal_pairs: int  # in every metric that both archives have
    unmatched: dict[str, int]  # runs, by side
    config: dict[str, tuple[str, str]]  # the keys that differ within a pair, with each side's values
    code: dict[str, tuple[str, str]]
    differing_metrics: list[str]
    warnings: list[str]
    results: list[Result]


class _Side:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.runs = archive.summary("runs")
        self.configs = configs_of(archive)
        self.metrics = metrics_of(archive)
        self.conditions = {
            column.name: dict(zip(table["run_id"], column, strict=True))
            for table in [conditions(archive)]
            for column in table.drop("run_id")
        }
        self.versions = archive.manifest["code"] | archive.manifest["dependencies"]

    def keep(self, key: str, values: Sequence[Any]) -> None:
        self.configs = selected(self.configs, key, values, self.archive)


def compare(
    first: Archive,
    second: Archive,
    across: Sequence[str] = (),
    where: Sequence[str] = (),
    metrics: Sequence[str] = (),
) -> Comparison:
    """An item of `across` is KEY, or KEY=A_VALUE,B_VALUE; one of `where` is KEY=VALUE,..."""
    a, b = _Side(first), _Side(second)
    if bool(a.conditions) != bool(b.conditions) or ("config" in a.runs) != ("config" in b.runs):
        raise InputError(f"{first.source} and {second.source} are studies of different kinds")
    cases = match(*_selection(a, b, across, where), one_way=first is second)
    pairs = [pair for case in cases for pair in case.pairs]
    shared = [name for name in a.metrics if name in b.metrics]
    differing = [{name for name in shared if a.metrics[name][i] != b.metrics[name][j]} for i, j in pairs]
    unlike = {pair: _unlike(a, b, pair) for pair in pairs}
    with_logs = all(name in side.archive.names for side in (a, b) for name in ("notifications", "expected"))
    shown = _shown(metrics, shared, with_logs)
    values = {
        name: _common_delays(a, b, [pair for pair in pairs if not unlike[pair] & _COUNTED_BY.keys()])
        if name == COMMON_DELAY
        else {(i, j): (a.metrics[name][i], b.metrics[name][j]) for i, j in pairs}
        for name in shown
    }
    results = [
        _result(label, name, [values[name].get(pair, (None, None)) for pair in case.pairs], case, unlike)
        for label, case in zip(_labels(cases, [*a.runs.columns, *b.runs.columns]), cases, strict=True)
        for name in shown
    ]
    matched = [{pair[side] for pair in pairs} for side in (0, 1)]
    if first is second:  # a run may have found its partner on either side
        matched = [(matched[0] | matched[1]) & side.configs.keys() for side in (a, b)]
    code = _code_differences(a, b)
    return Comparison(
        a=str(first.source),
        b=str(second.source),
        pairs=len(pairs),
        equal_pairs=differing.count(set()),
        unmatched={"a": len(a.configs) - len(matched[0]), "b": len(b.configs) - len(matched[1])},
        config=_config_differences(cases),
        code=code,
        differing_metrics=[name for name in shared if any(name in names for names in differing)],
        warnings=[
            *_damage(a, b),
            *_unfair(a, b, unlike),
            *_unmatched(a.configs, b.configs, matched, cases),
            *_caveats(cases, code),
        ],
        results=results,
    )


def _selection(
    a: _Side, b: _Side, across: Sequence[str], where: Sequence[str]
) -> tuple[Configs, Configs, list[str]]:
    for key, values in parse_overrides(where).items():
        for side in a, b:
            side.keep(key, values)
    named = parse_overrides(word for word in across if "=" in word)
    keys = [*named, *(word for word in across if "=" not in word)]
    known = keys_of([*a.configs.values(), *b.configs.values()])
    for key in (key for key in keys if key == "seed" or key not in known):
        raise InputError(f"--across: cannot compare across {key!r}; {choices(key, set(known) - {'seed'})}")
    for key, values in named.items():
        if len(values) != 2:
            raise InputError(f"--across: expected {key}=A_VALUE,B_VALUE, or {key} alone")
        a.keep(key, values[:1])
        b.keep(key, values[1:])
    return a.configs, b.configs, [key for key in keys if key not in named or named[key][0] != named[key][1]]


def _shown(wanted: Sequence[str], shared: list[str], with_logs: bool) -> list[str]:
    shown = chosen(wanted, shared + [COMMON_DELAY] * with_logs)
    if with_logs and not wanted and "delay_mean_s" in shown:
        shown.insert(shown.index("delay_mean_s") + 1, COMMON_DELAY)
    return shown


def _common_delays(a: _Side, b: _Side, pairs: list[Pair]) -> dict[Pair, tuple[Any, Any]]:
    """A policy that loses its slow events would else look fast."""
    one, other = (
        event_delays(side.archive.table).select(
            "query_id", "expected_id", pl.col("run_id").alias(name), pl.col("delay_ns").alias(f"{name}_ns")
        )
        for name, side in (("a", a), ("b", b))
    )
    wanted = pl.LazyFrame(pairs, {"a": pl.String, "b": pl.String}, orient="row")
    both = wanted.join(one, on="a").join(other, on=["b", "query_id", "expected_id"])
    sums = both.group_by("a", "b").agg(pl.col("a_ns", "b_ns").cast(pl.Int128).sum(), pl.len())
    return {
        (i, j): (a_ns / (events * SECOND), b_ns / (events * SECOND))
        for i, j, a_ns, b_ns, events in sums.collect(engine="streaming").iter_rows()
    }


def _result(
    label: dict[str, str],
    metric: str,
    values: list[tuple[Any, Any]],
    case: Case,
    unlike: Mapping[Pair, set[str]],
) -> Result:
    known = [pair for pair in values if None not in pair]
    a, b = (dict(enumerate(pair[side] for pair in known)) for side in (0, 1))
    means = [fmean(side.values()) if known else None for side in (a, b)]
    difference = statistics.difference(b, a)
    if metric in MEASURES and (upper := MEASURES[metric].upper):
        difference = difference.clipped(-upper, upper)
    signed = any(min(pair) < 0 for pair in known)
    ratio = Estimate(None, None, None, len(known)) if signed else statistics.ratio(b, a)
    conditions = sorted(set().union(*(unlike[pair] for pair in case.pairs)))
    return Result(label, metric, means[0], means[1], difference, ratio, conditions)


def _labels(cases: list[Case], columns: list[str]) -> list[dict[str, str]]:
    rows = [{key: (case.a.get(key), case.b.get(key)) for key in case.a | case.b} for case in cases]
    keys = telling_keys(rows, columns)
    return [{key: _change(case.a.get(key), case.b.get(key)) for key in keys} for case in cases]


def _change(a: Any, b: Any) -> str:
    return text_of(a) if a == b else " → ".join(_texts([a], [b]))


def _texts(a: list[Any], b: list[Any]) -> tuple[str, str]:
    """Two files of one name are told apart by their digests."""
    if listing(a) == listing(b):
        a, b = ([f"{v} ({v.digest[:8]})" if isinstance(v, InputFile) else v for v in side] for side in (a, b))
    return listing(a), listing(b)


def _config_differences(cases: list[Case]) -> dict[str, tuple[str, str]]:
    differences = {}
    for key in sorted(keys_of(case.a | case.b for case in cases)):
        changes = [(case.a.get(key), case.b.get(key)) for case in cases if case.a.get(key) != case.b.get(key)]
        if changes:
            differences[key] = _texts(*(list(dict.fromkeys(side)) for side in zip(*changes, strict=True)))
    return differences


def _code_differences(a: _Side, b: _Side) -> dict[str, tuple[str, str]]:
    versions = {name: (a.versions.get(name), b.versions.get(name)) for name in a.versions | b.versions}
    return {name: (text_of(one), text_of(other)) for name, (one, other) in versions.items() if one != other}


def _unlike(a: _Side, b: _Side, pair: Pair) -> set[str]:
    def differ(first: Values, second: Values, name: str | None) -> bool:
        values = first.get(str(name), {}).get(pair[0]), second.get(str(name), {}).get(pair[1])
        return None not in values and values[0] != values[1]

    return {
        name
        for name in a.conditions
        if differ(a.conditions, b.conditions, name) or differ(a.metrics, b.metrics, _COUNTED_BY.get(name))
    }


def _damage(*sides: _Side) -> Iterator[str]:
    for archive in {side.archive.source: side.archive for side in sides}.values():
        for name in "runs", "metrics":
            if frame_digest(archive.summary(name)) != archive.manifest["tables"][name]["digest"]:
                yield f"The table {name} of {archive.source} does not match its digest: run dcep verify."


def _unfair(a: _Side, b: _Side, unlike: Mapping[Pair, set[str]]) -> Iterator[str]:
    counts = Counter(name for names in unlike.values() for name in names)
    if counts:
        parts = ", ".join(
            f"{name.replace('_', ' ')} in {counts[name]:,}" for name in a.conditions if counts[name]
        )
        yield f"Not like for like: of {len(unlike):,} pairs, the two runs have different {parts}."
    unknown = [
        name.replace("_", " ")
        for name in a.conditions
        if any(
            a.conditions[name].get(i) is None or b.conditions.get(name, {}).get(j) is None for i, j in unlike
        )
    ]
    if unknown:
        yield f"Not logged on both sides, so they may differ unseen: {', '.join(unknown)}."
    theirs = b.archive.manifest["inputs"]
    if changed := [
        path for path, digest in a.archive.manifest["inputs"].items() if theirs.get(path, digest) != digest
    ]:
        yield f"These inputs have the same name but other content: {listing(changed)}."


def _unmatched(a: Configs, b: Configs, matched: list[set[str]], cases: list[Case]) -> Iterator[str]:
    counts = [
        f"{len(configs) - len(ids):,} of {name}'s {len(configs):,}"
        for name, configs, ids in zip("AB", (a, b), matched, strict=True)
        if len(ids) < len(configs)
    ]
    if counts:
        why = "; ".join(one_sided(a.values(), b.values(), _config_differences(cases)))
        yield f"{' and '.join(counts)} runs have no partner, and are left out{': ' * bool(why)}{why}."


def _caveats(cases: list[Case], code: Mapping[str, Any]) -> Iterator[str]:
    if code:
        yield f"The code differs ({listing(list(code))}), which may be behind any other difference."
    if any(len(case.pairs) == 1 for case in cases):
        yield "A case with one seed in common has no interval."
    if any(config.get("network") == "ideal" for case in cases for config in case[:2]):
        yield "The network 'ideal' is an oracle: lossless, and routed on the true topology."
