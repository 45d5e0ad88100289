"""Which policy wins, and which others the seeds cannot tell from it. Every table and figure asks here."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, complete, ranks
from dcep.analysis.measures import DELIVERY
from dcep.analysis.samples import deterministic, domain_in
from dcep.analysis.spec import CONTESTANT
from dcep.analysis.statistics import Estimate
from dcep.analysis.verdicts import ROUNDING


class Win(NamedTuple):
    outcome: Literal["significant", "tie", "untested", "unopposed", "nobody"]
    best: Sequence[Candidate] = ()  # several have equal means
    others: Sequence[Candidate] = ()  # that compete with the first of those, the runner-up first
    tied: Sequence[Candidate] = ()  # less the best
    family: int = 1

    @property
    def tested(self) -> bool:
        return self.outcome in ("significant", "tie")


def win_among(candidates: Sequence[Candidate], margin: float) -> Win:
    ranked, rivals = ranks(candidates, margin), complete(candidates)
    if not (best := [each for each, rank in ranked.items() if rank == 1]):
        return Win("nobody")
    if not (others := list(dict.fromkeys([*ranked, *rivals]))[1:]):
        return Win("unopposed", best)
    win = Win("untested", best, others, family=_family(rivals))
    if estimates.mean(best[0].delivery).seeds == 1:
        return win
    tied = unbeaten(win, margin)
    return win._replace(outcome="tie" if tied or best[1:] else "significant", tied=tied)


def _family(rivals: Sequence[Candidate]) -> int:
    """The data chose the winner, so every pair counts: once for overhead, and once for delivery.

    A contest has too many for that. A wrong winner must have seemed to beat the true one, on one side of one
    of two intervals, so there only the comparisons with that one count.
    """
    return (len(rivals) - 1) * (1 if CONTESTANT in rivals[0].runs else len(rivals))


def overhead_ratio(one: Candidate, other: Candidate, family: int) -> Estimate:
    return estimates.geometric_ratio(
        one.overhead, other.overhead, family, deterministic([one.runs, other.runs])
    )


def delivery_lead(one: Candidate, other: Candidate, family: int) -> Estimate:
    domain = domain_in([one.runs, other.runs], DELIVERY)
    return statistics.difference(*estimates.sides(one.delivery, other.delivery), family, domain)


def unbeaten(win: Win, margin: float, cases: int = 1) -> list[Candidate]:
    """The rivals that the seeds cannot tell from the winner, if it is the winner of one of so many cases."""
    winner, family = win.best[0], win.family * cases
    if not any(each.mean_delivery for each in win.others):  # that it alone delivers may be chance
        return [each for each in win.others if (delivery_lead(winner, each, family).low or 0) <= 0]
    # Where little is delivered, the share that a winner must reach is the narrower limit.
    field = [winner, *win.others]
    margin = min(margin, (1 - shortfall.ENOUGH) * max(each.mean_delivery for each in field))
    rivals = [each for each in win.others if each not in win.best and each.mean_delivery]
    return [each for each in rivals if not _beaten(each, winner, field, margin, family)]


def _beaten(
    rival: Candidate, winner: Candidate, field: Sequence[Candidate], margin: float, family: int
) -> bool:
    """It surely cannot win, and does not put the winner outside the margin."""

    def least_lead(one: Candidate) -> float:
        low = delivery_lead(one, rival, family).low
        return -math.inf if low is None else low

    # It takes hundreds of seeds to show that two equal deliveries are within a margin of each other.
    ahead = [
        b - a
        for a, b in zip(*statistics.paired(*estimates.sides(winner.delivery, rival.delivery)), strict=True)
    ]
    if min(max(ahead, default=math.inf), -least_lead(winner)) > margin + ROUNDING:
        return False
    dearer = (overhead_ratio(rival, winner, family).low or 0) > 1 + ROUNDING
    return dearer or any(least_lead(each) > margin + ROUNDING for each in field)
