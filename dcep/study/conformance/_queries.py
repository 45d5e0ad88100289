"""What the tests of a query's functions, aggregates and operators share."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from dcep.cep.names import KEYWORDS, P, Part, kind_of, misuse, part_named
from dcep.cep.operators import parts
from dcep.cep.splitting import compile_query
from dcep.core.parts import guarded
from dcep.core.randomness import Stream
from dcep.errors import InputError
from dcep.study.conformance._processes import Tables
from dcep.study.conformance._runs import Case, check_runs, query_cases
from dcep.study.overrides import one_value_each

_HINT = "give a query in which it matches, as in 'query.text=...'"

C = TypeVar("C")


def loaded(family: type[P], name: str) -> P:
    if not kind_of(family, name):
        raise InputError(str(misuse(family, name)))
    if not name.isidentifier() or (family.GROUP == "operator" and name.lower() in KEYWORDS):
        raise InputError("no query can name it; a name has letters, digits and _, and is no keyword")
    return part_named(family, name)


def sample_values(count: int) -> list[float]:
    """From 0 to 100, as in the runs. Some are equal."""
    random = Stream(0, "conformance")
    values = [round(random.uniform(0, 100), 3) for _ in range(count)]
    return [values[max(0, at - 1 - random.below(3))] if at % 5 == 4 else values[at] for at in range(count)]


def repeatable(
    part: Part, ask: Callable[[C], Any], cases: Sequence[C], shown: Callable[[C], str]
) -> list[Any]:
    """Its answers, which must not depend on what it was asked before. An InputError counts as one."""

    def answer(case: C) -> Any:
        try:
            with guarded(part):
                return ask(case)
        except InputError as error:
            return error

    answers = list(map(answer, cases))
    for case, first in zip(cases[::-1], answers[::-1], strict=True):
        for again in (again for again in (answer(case), answer(case)) if str(again) != str(first)):
            raise InputError(
                "it is not deterministic. Does it use random numbers, the clock or state from an earlier "
                f"call?\n{shown(case)} gave {first}, and later {again}"
            )
    return answers


def median(answers: Iterable[Decimal | InputError], overrides: Sequence[str]) -> str:
    """A bound that about half of the answers reach, so that a query with it has matches."""
    answers = list(answers)
    numbers = sorted(each for each in answers if isinstance(each, Decimal) and each.is_finite())
    if not numbers and "query.text" not in one_value_each(overrides):
        errors = (each for each in answers if isinstance(each, InputError))
        raise next(errors, InputError(f"it has no value for any sample from 0 to 100; {_HINT}"))
    return repr(float(numbers[len(numbers) // 2])) if numbers else "0"


def check_queries(part: Part, queries: Sequence[str], overrides: Sequence[str]) -> str:
    """Holds whole runs to the engine's invariant. It fails if none of them has a match."""
    own = one_value_each(overrides)
    given = compile_query(str(own["query.text"])) if "query.text" in own else ()
    if "query" in own or (given and part not in (*parts(given), *(each.action for each in given))):
        raise InputError(f"the runs would not test it; {_HINT}")
    cases, matched = query_cases({}, overrides, queries=queries), []

    def unmatched(case: Case, log: Tables) -> None:
        matched.append(case.exact and log["expected"].height)
        if case is cases[-1] and not any(matched):
            raise InputError(f"no run has a match, so nothing was tested; {_HINT}\n  {cases[0].command()}")

    return check_runs(cases, unmatched)
