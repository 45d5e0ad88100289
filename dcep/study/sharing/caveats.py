"""What a reader must know before trusting a table or a comparison."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import polars as pl

from dcep.analysis.diagnostics import notes_on
from dcep.analysis.results import notes_on_failures
from dcep.analysis.samples import OUTLIVED, covariates
from dcep.analysis.verdicts import by_point_estimates
from dcep.archive.digest import frame_digest
from dcep.archive.reader import Archive
from dcep.archive.schema import SUMMARY_TABLES
from dcep.study.sharing.matching import Case, Pair, one_sided
from dcep.study.sharing.sides import Side
from dcep.study.sharing.wording import listing


def of_runs(archive: Archive, run_ids: Collection[str]) -> Iterator[str]:
    """What the archive's own report would say of them, and whether its numbers were edited."""
    for name in (name for name in SUMMARY_TABLES if name in archive.names):
        if frame_digest(archive.summary(name)) != archive.manifest["tables"][name]["digest"]:
            yield f"The table {name} does not match its digest: run dcep verify."
    runs = archive.summary("runs").filter(pl.col("run_id").is_in(list(run_ids)))
    yield from notes_on(runs.join(archive.summary("metrics"), on="run_id"))
    yield from notes_on_failures(archive)
    if covariates(archive)[OUTLIVED].is_nan().any():
        yield "This summary lacks the runs' lengths, so it has no mean lifetime where batteries lasted."
    if by_point_estimates(archive):
        yield "Its stored verdicts are release 1's, from point estimates. Run the study again for today's."
    yield from archive.manifest.get("warnings", [])


def of_sides(a: Side, b: Side, matched: Sequence[set[str]]) -> Iterator[str]:
    sides: defaultdict[str, list[str]] = defaultdict(list)
    for name, side, ids in zip("AB", (a, b), matched, strict=True):
        for note in dict.fromkeys(of_runs(side.archive, ids)):
            sides[note].append(name)
    return (f"{' and '.join(names)}: {note}" for note, names in sides.items())


def unfair(a: Side, b: Side, unlike: Mapping[Pair, list[str]]) -> Iterator[str]:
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
        keys = case.differing()
        causes = [key for key in keys if "." not in key or key.partition(".")[0] not in keys]
        if across or len(causes) > 1:
            unasked |= dict.fromkeys(key for key in causes if key not in asked)
    if unasked:
        also = "also " if across else ""
        yield f"Paired runs {also}differ in {listing(list(unasked))}, which may be behind any difference."


def unmatched(a: Side, b: Side, matched: Sequence[set[str]], differing: Collection[str]) -> Iterator[str]:
    counts = [
        f"{len(side.configs) - len(ids):,} of {name}'s {len(side.configs):,}"
        for name, side, ids in zip("AB", (a, b), matched, strict=True)
        if len(ids) < len(side.configs)
    ]
    if counts:
        why = "; ".join(one_sided(a.configs.values(), b.configs.values(), differing))
        yield f"{' and '.join(counts)} runs have no partner, and are left out{': ' * bool(why)}{why}."
