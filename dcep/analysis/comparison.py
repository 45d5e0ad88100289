"""Sets two archives side by side: what differs between them, and by how much their metrics do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.applications import Applications, is_mixed
from dcep.analysis.measures import Measures, costs_among, domain_of
from dcep.analysis.oracles import named
from dcep.analysis.pairing import Case, Pair, confounded, match, unfair, unmatched
from dcep.analysis.reading import caveats, shown_metrics
from dcep.analysis.samples import DETERMINISTIC, Events
from dcep.analysis.selection import (
    Criteria,
    FlatConfig,
    RunSet,
    StoredInput,
    differing,
    distinguishing_keys,
    keys_of,
    variants_of,
)
from dcep.analysis.spec import BASELINE
from dcep.analysis.statistics import Estimate
from dcep.analysis.wording import listing, text_of
from dcep.archive.reader import METRICS, Archive
from dcep.core.settings import choices
from dcep.core.units import SECOND
from dcep.errors import InputError

Paired = Mapping[Pair, tuple[Any, Any]]  # a metric's values

# Of just the events that both runs of a pair delivered: a policy that loses its slow events would look fast.
COMMON_DELAY = "common_delay_mean_s"
_EVENT = ["query_id", "expected_id"]
_DAGGER = f"† marks the cost of a side that {shortfall.rule('what the other does')}: it is no saving."


class Result(NamedTuple):
    """One metric in one case, over the seeds on which both sides have a value."""

    case: dict[str, str]  # the keys that tell it from the other cases
    metric: str
    a: float | None
    b: float | None
    difference: Estimate  # B less A
    ratio: Estimate  # B over A
    unlike: list[str]  # the conditions that differ within a pair
    underdelivers: list[str]  # for a cost: the sides, "a" or "b", that deliver too little beside the other
    events: list[Events | None]  # for a delay: behind each side's


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    query_id: int | None  # the one query whose metrics these are
    pairs: int
    equal_pairs: int  # in every metric that both archives have
    unmatched: dict[str, int]  # runs, by side
    config: dict[str, tuple[str, str]]  # the keys that differ within a pair, with each side's values
    code: dict[str, tuple[str, str]]
    differing_metrics: list[str]
    labels: dict[str, str]  # of the metrics that are shown
    warnings: list[str]
    results: list[Result]


def compare(
    first: Archive,
    second: Archive,
    across: Criteria = (),
    where: Criteria = (),
    metrics: Sequence[str] = (),
    query_id: int | None = None,
    variant: str | None = None,
) -> Comparison:
    """Each key `across` comes with the values of A and of B, or with none."""
    # A plain sweep can be set against any of a study's variants.
    a = RunSet(first, None, variant if variants_of(first) else None, query_id)
    b = a if first is second else RunSet(second, None, variant if variants_of(second) else None, query_id)
    if bool(a.conditions) != bool(b.conditions):
        raise InputError(f"{first.source} and {second.source} are studies of different kinds")
    if variant not in (None, BASELINE) and not (a.variants or b.variants):
        raise InputError(f"--variant: no run was made under the assumptions {variant!r}")
    a, b, keys = _split(a.where(where), b.where(where), across)
    (a, _), (b, _) = a.with_metrics(metrics), b.with_metrics(metrics)
    cases = match(a.configs, b.configs, keys, one_way=first is second)
    pairs = [pair for case in cases for pair in case.pairs]
    shared = [name for name in a.metrics if name in b.metrics]
    unequal = [{name for name in shared if a.metrics[name][i] != b.metrics[name][j]} for i, j in pairs]
    unlike = {pair: _unlike(a, b, pair) for pair in pairs}
    same_events = [pair for pair in pairs if {"readings", "expected_events"}.isdisjoint(unlike[pair])]
    with_logs = all(name in side.archive.names for side in (a, b) for name in ("notifications", "expected"))
    null = [*a.unmeasured(), *b.unmeasured()]
    a.check_has(metrics, b.measures)
    b.check_has(metrics, a.measures)
    names = _shown(metrics, shared, with_logs, null, a.measures)
    redefined = _redefined(first, second, shared)
    common = _common_delays(first, second, same_events, query_id) if COMMON_DELAY in names else {}
    values = {
        name: {pair: own[:2] for pair, own in common.items()}
        if name == COMMON_DELAY
        else _values(a, b, name, pairs)
        for name in names
    }
    shown = [
        case._replace(a=_marked(a, case.a, i), b=_marked(b, case.b, j))
        for case in cases
        for i, j in case.pairs[:1]
    ]
    shorts = [_underdelivering(_values(a, b, "delivery_ratio", case.pairs).values()) for case in cases]
    results = [
        _result((a, b), label, name, own, case, unlike, short, common)
        for label, case, short in zip(_labels(shown, a, b), cases, shorts, strict=True)
        for name, own in values.items()
    ]
    matched = [{pair[side] for pair in pairs} for side in (0, 1)]
    notes = [*dict.fromkeys([*a.notes_on_log(names), *b.notes_on_log(names)]), *_caveats(a, b, matched)]
    if first is second:  # a run may have found its partner on either side
        matched = [(matched[0] | matched[1]) & side.configs.keys() for side in (a, b)]
    config, code = _config_differences(shown), _code_differences(a, b)
    return Comparison(
        a=str(first.source),
        b=str(second.source),
        query_id=query_id,
        pairs=len(pairs),
        equal_pairs=unequal.count(set()),
        unmatched={"a": len(a.configs) - len(matched[0]), "b": len(b.configs) - len(matched[1])},
        config=config,
        code=code | {f"metric={name}": digests for name, digests in redefined.items()},
        differing_metrics=[name for name in shared if any(name in names for names in unequal)],
        labels={name: a.measures[name].label for name in names if name in a.measures},
        warnings=[
            *(
                f"Not the same metric: {name} has the source digest {one:.16} in A, and {other:.16} in B."
                for name, (one, other) in redefined.items()
            ),
            *unfair(a, b, unlike),
            *confounded(cases, keys),
            *unmatched(a, b, matched, config),
            *_limits(cases, code),
            *[_DAGGER] * any(result.underdelivers for result in results),
            *notes,
        ],
        results=results,
    )


def _split(a: RunSet, b: RunSet, across: Criteria) -> tuple[RunSet, RunSet, list[str]]:
    """The runs of each side, and the keys in which a pair is to differ."""
    known = [key for key in keys_of([*a.configs.values(), *b.configs.values()]) if key != "seed"]
    keys = []
    for key, values in across:
        # A block or a mapping, such as processing.speeds, stands for its keys.
        own = [key] if key in known else [each for each in known if each.startswith(f"{key}.")]
        if not own:
            raise InputError(f"--across: cannot compare across {key!r}; {choices(key, known)}")
        if values and (len(values) != 2 or key not in known):
            raise InputError(
                f"--across: expected {f'{key}=A_VALUE,B_VALUE, or ' * (key in known)}{key} alone"
            )
        if values:
            a, b = a.where([(key, values[:1])]), b.where([(key, values[1:])])
        if not values or values[0] != values[1]:
            keys += own
    return a, b, keys


def _values(a: RunSet, b: RunSet, metric: str, pairs: Sequence[Pair]) -> dict[Pair, tuple[Any, Any]]:
    ours, theirs = a.observed(metric, [i for i, _ in pairs]), b.observed(metric, [j for _, j in pairs])
    return dict(zip(pairs, zip(ours, theirs, strict=True), strict=True))


def _underdelivering(deliveries: Iterable[tuple[Any, Any]]) -> list[str]:
    known = [pair for pair in deliveries if None not in pair]
    means = [fmean(side) for side in zip(*known, strict=True)]
    return [side for side, short in zip("ab", shortfall.among(means), strict=False) if short]


def _shown(
    wanted: Sequence[str], shared: list[str], with_logs: bool, null: list[str], known: Measures
) -> list[str]:
    shown = shown_metrics(wanted, shared + [COMMON_DELAY] * with_logs, null, known)
    if with_logs and not wanted and "delay_mean_s" in shown:
        shown.insert(shown.index("delay_mean_s") + 1, COMMON_DELAY)
    return shown


def _events(side: RunSet, metric: str, every: list[str], counted: list[str]) -> Events | None:
    """Notified in the runs that count, and due in all."""
    own, due = side.events(metric, counted), side.events(metric, every)
    return own._replace(expected=due.expected) if own and due else None


def _result(
    sides: tuple[RunSet, RunSet],
    label: dict[str, str],
    metric: str,
    values: Paired,
    case: Case,
    unlike: Mapping[Pair, list[str]],
    short: list[str],
    common: Mapping[Pair, tuple[float, float, int]],
) -> Result:
    known = [pair for pair in case.pairs if None not in values.get(pair, [None])]
    a, b = (dict(enumerate(values[pair][side] for pair in known)) for side in (0, 1))
    means = [statistics.value_of(list(side.values())) for side in (a, b)]
    measure = "delay_mean_s" if metric == COMMON_DELAY else metric
    first, second = (side.covariates[DETERMINISTIC] for side in sides)
    # A run set against itself is the same under any seed.
    exact = all((first[i] and second[j]) or (i == j and a == b) for i, j in known)
    ours, theirs = (domain_of(measure, side.measures) for side in sides)
    domain = (ours if ours == theirs else statistics.ANY)._replace(exact=exact)
    difference, ratio = statistics.difference(b, a, 1, domain), statistics.ratio(b, a, 1, domain)
    events = [
        _events(side, measure, *([pair[index] for pair in pairs] for pairs in (case.pairs, known)))
        for index, side in enumerate(sides)
    ]
    if metric == COMMON_DELAY:
        events = [own and own._replace(notified=sum(common[pair][2] for pair in known)) for own in events]
    conditions = sorted({name for pair in case.pairs for name in unlike[pair]})
    marks = short if metric in costs_among(sides[0].measures) and known else []
    return Result(label, metric, means[0], means[1], difference, ratio, conditions, marks, events)


def _marked(side: RunSet, config: FlatConfig, run_id: str) -> FlatConfig:
    return (
        config | {"placement": named(config["placement"], oracle=True)} if run_id in side.oracles else config
    )


def _labels(cases: list[Case], a: RunSet, b: RunSet) -> list[dict[str, str]]:
    rows = [
        {key: (case.a.get(key), case.b.get(key)) for key in case.a | case.b}
        | {"variant": (a.variants.get(i, BASELINE), b.variants.get(j, BASELINE))}
        for case in cases
        for i, j in case.pairs[:1]
    ]
    listed = [name for side in (a, b) for name in side.archive.summary("runs").columns]
    keys = distinguishing_keys(rows, ["variant", *listed])
    if "placement" not in keys and any(
        i in a.oracles or j in b.oracles for case in cases for i, j in case.pairs[:1]
    ):
        keys.append("placement")
    return [{key: _change(*row.get(key, (None, None))) for key in keys} for row in rows]


def _change(a: Any, b: Any) -> str:
    return text_of(a) if a == b else " → ".join(_texts([a], [b]))


def _texts(a: list[Any], b: list[Any]) -> tuple[str, str]:
    """Two files of one name are told apart by their digests."""
    if listing(a) == listing(b):
        a, b = (
            [f"{v} ({v.digest[:8]})" if isinstance(v, StoredInput) else v for v in side] for side in (a, b)
        )
    return listing(a), listing(b)


def _config_differences(cases: list[Case]) -> dict[str, tuple[str, str]]:
    values: dict[str, tuple[dict[Any, None], dict[Any, None]]] = {}
    for case in cases:
        for key in differing(case.a, case.b):
            first, second = values.setdefault(key, ({}, {}))
            first[case.a.get(key)] = second[case.b.get(key)] = None
    return {key: _texts(list(first), list(second)) for key, (first, second) in sorted(values.items())}


def _code_differences(a: RunSet, b: RunSet) -> dict[str, tuple[str, str]]:
    ours, theirs = (side.archive.manifest["code"] | side.archive.manifest["dependencies"] for side in (a, b))
    versions = {name: (ours.get(name), theirs.get(name)) for name in ours | theirs}
    return {name: (text_of(one), text_of(other)) for name, (one, other) in versions.items() if one != other}


def _redefined(first: Archive, second: Archive, names: list[str]) -> dict[str, tuple[str, str]]:
    """The plug-ins' metrics whose source differs, with its digests."""
    ours, theirs = (each.manifest.get(METRICS, {}) for each in (first, second))
    digests = {
        name: (ours[name]["digest"], theirs[name]["digest"])
        for name in names
        if name in ours and name in theirs
    }
    return {name: (one, other) for name, (one, other) in digests.items() if one != other}


def _unlike(a: RunSet, b: RunSet, pair: Pair) -> list[str]:
    both = [name for name in a.conditions if name in b.conditions]
    return [name for name in both if a.conditions[name].get(pair[0]) != b.conditions[name].get(pair[1])]


def _caveats(a: RunSet, b: RunSet, matched: Sequence[set[str]]) -> list[str]:
    sides: defaultdict[str, list[str]] = defaultdict(list)
    for name, side, ids in zip("AB", (a, b), matched, strict=True):
        for note in dict.fromkeys(caveats(side.archive, ids)):
            sides[note].append(name)
    return [f"{' and '.join(names)}: {note}" for note, names in sides.items()]


def _limits(cases: list[Case], code: Mapping[str, Any]) -> Iterator[str]:
    if code:
        yield f"The code differs ({listing(list(code))}), which may be behind any other difference."
    if any(len(case.pairs) == 1 for case in cases):
        yield "A case with one seed in common has no interval."


def _common_delays(
    first: Archive, second: Archive, pairs: list[Pair], query_id: int | None
) -> dict[Pair, tuple[float, float, int]]:
    """With their number, for the pairs that have events in common. Their runs must expect the same ones."""
    wanted = pl.LazyFrame(pairs, {"a": pl.String, "b": pl.String}, orient="row")
    both = wanted.join(_delays(first, "a"), on="a").join(_delays(second, "b"), on=["b", *_EVENT])
    if query_id is not None:
        both = both.filter(query_id=query_id)
    elif is_mixed(first.summary("metrics")).any():  # of the same queries as the runs' mean delay
        own = Applications(first.table).first_queries().lazy().rename({"run_id": "a"})
        both = both.join(own, on=["a", "query_id"], how="semi")
    sums = both.group_by("a", "b").agg(pl.col("a_ns", "b_ns").cast(pl.Int128).sum(), pl.len())
    return {
        (i, j): (a_ns / (events * SECOND), b_ns / (events * SECOND), events)
        for i, j, a_ns, b_ns, events in sums.collect(engine="streaming").iter_rows()
    }


def _delays(archive: Archive, side: str) -> pl.LazyFrame:
    """From no more columns than every version has, whatever the metrics come to need."""
    keys = ["run_id", *_EVENT]
    first = archive.table("notifications").group_by(keys).agg(pl.col("time_ns").min())
    return first.join(archive.table("expected").select(*keys, "end_ns"), on=keys).select(
        *_EVENT, pl.col("run_id").alias(side), (pl.col("time_ns") - pl.col("end_ns")).alias(f"{side}_ns")
    )
