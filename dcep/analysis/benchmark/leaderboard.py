"""A sweep's policies in their ranks, with their means and their paired comparisons with a reference."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Contest, Field, ranks, samples_of, underdelivering
from dcep.analysis.measures import MEASURES, Measures, costs_among
from dcep.analysis.samples import deterministic, events_of, mean_of
from dcep.analysis.spec import Benchmark
from dcep.analysis.statistics import POSITIVE, SHARE, Estimate
from dcep.analysis.summaries import ESTIMATE, EVENTS, common_delays

RATIO = "overhead_ratio"
LEAD = "delivery_difference"
DELAY = "delay_difference_s"
COMMON_DELAY = "common_delay_difference_s"
COMPARISONS = (RATIO, LEAD, DELAY, COMMON_DELAY)

Row = tuple[str, Estimate, int]  # a measure, and from how many cells it comes


def leaderboard(
    field: Field,
    rules: Benchmark,
    reference: str | None,
    delays: pl.DataFrame | None,
    known: Measures = MEASURES,
) -> pl.DataFrame:
    """A row per board, policy and measure. All the comparisons are one family; the means are in none.

    Without each event's `delays`, there is no comparison on common events.
    """
    boards = field.boards()
    family = (len(COMPARISONS) - (delays is None)) * sum(len(board.candidates) - 1 for board in boards)
    rows = []
    for board in boards:
        base, ranked = _reference(board, reference), ranks(board.candidates, rules.margin)
        short = underdelivering(board.candidates)
        unranked = sorted((each for each in board.candidates if each not in ranked), key=lambda e: e.oracle)
        for candidate in (*ranked, *unranked):
            about = (field.sweep, *board.keys.values(), ranked.get(candidate), candidate.label, base.label)
            compared = [] if candidate is base else _comparisons(candidate, base, delays, family)
            marks = dict.fromkeys(costs_among(known), candidate in short) | {
                RATIO: candidate in short or base in short
            }
            for own, size in (means(candidate, rules.measures, known), None), (compared, family):
                rows += [
                    (*about, measure, *estimate, cells, size, marks.get(measure), *(events or (None, None)))
                    for measure, estimate, cells in own
                    for events in [events_of(candidate.runs, measure)]
                ]
    schema: dict[str, Any] = {
        "sweep": pl.String,
        **{key: field.runs.schema[key] for key in field.board_keys},
        "rank": pl.Int64,
        **dict.fromkeys(("placement", "reference", "measure"), pl.String),
        **ESTIMATE,
        **dict.fromkeys(("cells", "family"), pl.Int64),
        shortfall.COLUMN: pl.Boolean,
        **EVENTS,
    }
    return pl.DataFrame(rows, schema, orient="row")


def _reference(board: Contest, wanted: str | None) -> Candidate:
    """Where overrides have left the study's own out, the first that is no oracle."""
    return min(board.candidates, key=lambda each: (each.entered_as != wanted, each.oracle))


def means(candidate: Candidate, further: Sequence[str] = (), known: Measures = MEASURES) -> Iterator[Row]:
    for measure in candidate.costs:
        samples = candidate.samples(measure)
        yield (
            measure,
            estimates.geometric_mean(samples, deterministic([candidate.runs])),
            len(estimates.positive(samples) or samples),
        )
    for measure in dict.fromkeys(("delivery_ratio", "delay_mean_s", *further)):
        if measure not in candidate.costs:
            yield measure, mean_of(candidate.runs, measure, known), len(candidate.samples(measure))


def _comparisons(
    candidate: Candidate, base: Candidate, delays: pl.DataFrame | None, family: int
) -> Iterator[Row]:
    overheads = candidate.overhead, base.overhead
    exact = deterministic([candidate.runs, base.runs])
    yield RATIO, estimates.geometric_ratio(*overheads, family, exact), len(estimates.quotients(*overheads))
    differences = [
        (LEAD, SHARE, candidate.delivery, base.delivery),
        (DELAY, POSITIVE, candidate.samples("delay_mean_s"), base.samples("delay_mean_s")),
    ]
    if delays is not None:
        both = common_delays(candidate.runs, base.runs, delays, candidate.cell_keys)
        first, second = (samples_of(both, candidate.cell_keys, side) for side in ("first_s", "second_s"))
        differences.append((COMMON_DELAY, POSITIVE, first, second))
    for measure, domain, own, other in differences:
        estimate = statistics.difference(*estimates.sides(own, other), family, domain._replace(exact=exact))
        yield measure, estimate, len(estimates.shared(own, other))
