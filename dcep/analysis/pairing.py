"""Pairs the runs of two archives by their configs, and says what spoils the pairing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from dcep.analysis.selection import FlatConfig, FlatConfigs, RunSet, differing, keys_of, outermost, values_of
from dcep.analysis.wording import listing
from dcep.errors import InputError

MAX_PAIRS = 2_000_000
OF_POLICIES = ("communication", "adaptation")  # the groups that a policy may choose for itself

Pair = tuple[str, str]  # run ids


class Case(NamedTuple):
    """One config of each archive, less the seed, and their runs on the seeds that both have."""

    a: FlatConfig
    b: FlatConfig
    pairs: list[Pair]


def match(a: FlatConfigs, b: FlatConfigs, across: Sequence[str] = (), one_way: bool = False) -> list[Case]:
    """Runs pair up if they agree in every key, save those `across` and those that set the archives apart.

    With `one_way`, no case is the reverse of another.
    """
    free = _free_keys(a.values(), b.values(), across)
    groups: defaultdict[frozenset[Any], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, configs in enumerate((a, b)):
        for run_id, config in configs.items():
            groups[_without(config, free)][side].append(run_id)
    if sum(len(firsts) * len(seconds) for firsts, seconds in groups.values()) > MAX_PAIRS:
        raise InputError(
            f"--across: gives more than the limit of {MAX_PAIRS:,} pairs; narrow it with --where"
        )
    cases: dict[tuple[frozenset[Any], ...], Case] = {}
    for ids in (ids for firsts, seconds in groups.values() for ids in product(firsts, seconds)):
        first, second = a[ids[0]], b[ids[1]]
        both = _without(first, ["seed"]), _without(second, ["seed"])
        if _on_two_sides(first, second, across) and not (one_way and both[::-1] in cases):
            cases.setdefault(both, Case(_seedless(first), _seedless(second), [])).pairs.append(ids)
    if not cases:
        raise InputError(f"no runs match: {_nearest(a, b, across, free)}")
    return list(cases.values())


def _on_two_sides(first: FlatConfig, second: FlatConfig, across: Sequence[str]) -> bool:
    return not across or any(first.get(key) != second.get(key) for key in across)


def _nearest(a: FlatConfigs, b: FlatConfigs, across: Sequence[str], free: set[str]) -> str:
    gaps = [
        [key for key in differing(first, second) if key not in free]
        for second in islice(b.values(), 10)
        for first in a.values()
        if _on_two_sides(first, second, across)
    ]
    if not gaps:
        return f"all have the same {', '.join(across)}"
    keys = min(gaps, key=len)
    if "seed" in keys:
        return "the archives have no seed in common, and runs are paired by seed"
    return f"the nearest differ in {listing(keys)}. To compare across a key, name it with --across"


def _without(config: FlatConfig, keys: Collection[str]) -> frozenset[Any]:
    return frozenset(item for item in config.items() if item[0] not in keys)


def _seedless(config: FlatConfig) -> FlatConfig:
    return {key: value for key, value in config.items() if key != "seed"}


def _free_keys(a: Collection[FlatConfig], b: Collection[FlatConfig], across: Sequence[str]) -> set[str]:
    keys, free = keys_of([*a, *b]), set(across)
    for key in keys:
        first, second = set(values_of(a, key)), set(values_of(b, key))
        # There is then no doubt about what to set against what.
        if key != "seed" and first.isdisjoint(second) and min(len(first), len(second)) <= 1:
            free.add(key)
    for group in OF_POLICIES if "placement" in free else ():
        if not (_swept(a, "placement", group) or _swept(b, "placement", group)):
            free.add(group)
    # An option brings keys of its own. Only those that all options have, and that are swept, still pair.
    for key in keys:
        group = key.partition(".")[0]
        shared = all(key in config for config in (*a, *b))
        if group in free and not (shared and (_swept(a, group, key) or _swept(b, group, key))):
            free.add(key)
    return free


def _swept(configs: Collection[FlatConfig], group: str, key: str) -> bool:
    options = {config.get(group) for config in configs}
    return len({(config.get(group), config.get(key)) for config in configs}) > len(options)


def _one_sided(
    a: Collection[FlatConfig], b: Collection[FlatConfig], ignored: Iterable[str] = ()
) -> list[str]:
    """The values that only one side has. An option's own keys go without saying."""
    found, told = [], set(ignored)
    for key in sorted(keys_of([*a, *b]), key=lambda key: "." in key):
        if key not in told and (key.partition(".")[0] not in told or key.partition(".")[0] in ignored):
            for side, own, other in ("A", a, b), ("B", b, a):
                others = set(values_of(other, key))
                if values := [value for value in values_of(own, key) if value not in others]:
                    found.append(f"only {side} has {key}={listing(values, 4)}")
                    told.add(key)
    return found[:6] + ["and more"] * (len(found) > 6)


def unfair(a: RunSet, b: RunSet, unlike: Mapping[Pair, list[str]]) -> Iterator[str]:
    if counts := Counter(name for names in unlike.values() for name in names):
        parts = ", ".join(f"{name.replace('_', ' ')} in {count:,}" for name, count in counts.items())
        yield f"Not like for like: of {len(unlike):,} pairs, the two runs have different {parts}."
    if unknown := sorted(a.conditions.keys() ^ b.conditions.keys()):
        yield f"Not logged on both sides, so they may differ unseen: {listing(unknown)}."
    ours, theirs = (side.archive.manifest["inputs"] for side in (a, b))
    if changed := [path for path, digest in ours.items() if theirs.get(path, digest) != digest]:
        yield f"These inputs have the same name but other content: {listing(changed)}."


def confounded(cases: Sequence[Case], across: Collection[str]) -> Iterator[str]:
    """Whoever sets two policies side by side may not know that the buffers differ too."""
    asked = {*across, *(key.partition(".")[0] for key in across)}
    unasked: dict[str, None] = {}
    for case in cases:
        causes = outermost(differing(case.a, case.b))
        if across or len(causes) > 1:
            unasked |= dict.fromkeys(key for key in causes if key not in asked)
    if unasked:
        also = "also " if across else ""
        yield f"Paired runs {also}differ in {listing(list(unasked))}, which may be behind any difference."


def unmatched(a: RunSet, b: RunSet, matched: Sequence[set[str]], ignored: Collection[str]) -> Iterator[str]:
    counts = [
        f"{len(side.configs) - len(ids):,} of {name}'s {len(side.configs):,}"
        for name, side, ids in zip("AB", (a, b), matched, strict=True)
        if len(ids) < len(side.configs)
    ]
    if counts:
        why = "; ".join(_one_sided(a.configs.values(), b.configs.values(), ignored))
        yield f"{' and '.join(counts)} runs have no partner, and are left out{': ' * bool(why)}{why}."
