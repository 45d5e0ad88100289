"""A function's answer depends on its arguments alone, and queries that use it keep the invariant."""

from collections.abc import Sequence
from itertools import cycle, islice, pairwise
from typing import Any

from dcep.cep.functions import Function, decimal
from dcep.study.conformance._queries import check_queries, loaded, median, repeatable, sample_values

CALLS = 200


def check(name: str, overrides: Sequence[str]) -> str:
    function = loaded(Function, name)  # type: ignore[type-abstract]
    count, values = len(function.parameters()), list(map(decimal, sample_values(CALLS)))

    def in_turns(*arguments: Any) -> list[Any]:
        return list(islice(cycle(arguments), count))

    def written(arguments: Sequence[Any]) -> str:
        return f"{name}({', '.join(map(str, arguments))})"

    def answers(calls: Sequence[list[Any]]) -> list[Any]:
        return repeatable(function, function.applied, calls, written)

    answers([in_turns(*values[at:]) for at in range(CALLS)])
    # A query has no more than two numbers for its arguments.
    of_one = median(answers([in_turns(value, decimal(50)) for value in values]), overrides)
    of_two = median(answers([in_turns(*pair) for pair in pairwise(values)]), overrides)
    queries = [f"F[{written(in_turns('value', 50))} >= {of_one}]"]
    if count:
        queries += [f"C as a -> D as b where {written(in_turns('a.value', 'b.value'))} >= {of_two} within 5s"]
    return f"its answers depend on its arguments alone; {check_queries(function, queries, overrides)}"
