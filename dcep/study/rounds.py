"""How far a study has come with its stopping rule. One without a rule has a single round."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dcep.core.files import identifier, remove, write_text
from dcep.locations import CACHE
from dcep.study.plan import Plan
from dcep.study.provenance import simulator_key, source_digest
from dcep.study.stopping import Widths

WIDTHS = CACHE / simulator_key() / "widths"
_PROVISIONAL = ".provisional"


class Round(NamedTuple):
    plan: Plan
    look: Path | None  # the file that is yet to say how wide its intervals are; None if the plan is final


def mark_provisional(name: str) -> None:
    """Widths that were measured without some failed runs hold only until those are tried again."""
    write_text(WIDTHS / name / _PROVISIONAL, "")


def forget_provisional(name: str) -> None:
    if (WIDTHS / name / _PROVISIONAL).exists():
        remove(WIDTHS / name)


def current_round(name: str, plan_with: Callable[[int | None], Plan]) -> Round:
    """Always counted from the first, so that the outcome does not depend on what is cached."""
    first = plan_with(None)
    if not first.until:
        return Round(first, None)
    for seeds in first.until.rounds(first.first_seeds):
        plan = plan_with(seeds)
        look = (
            WIDTHS
            / name
            / identifier([plan.digest(), source_digest("analysis", "study/widths.py", "study/stopping.py")])
        )
        if not look.exists():
            return Round(plan, look)
        widths = Widths(*map(float, look.read_text().split()))
        if first.until.met(widths):
            break
    return Round(replace(plan, warnings=[first.until.outcome(seeds, widths.measured), *plan.warnings]), None)
