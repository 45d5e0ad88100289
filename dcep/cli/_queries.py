"""From the arguments of `dcep match` and `dcep query` to an operator tree and its readings."""

from pathlib import Path
from typing import TYPE_CHECKING

from dcep.errors import InputError, warn

if TYPE_CHECKING:
    from dcep.cep.operators import Tree
    from dcep.traces.query_readings import QueryReadings


def tree_of(query: str) -> "Tree":
    from dcep.cep.needs import surprises
    from dcep.cep.splitting import compile_query

    if is_named(query):
        from dcep.study.compose import continuous_config

        return continuous_config({"query": query}).query.tree
    warn(surprises(tree := compile_query(query)))
    return tree


def is_named(query: str) -> bool:
    if not query.replace("-", "_").isidentifier():
        return False
    from dcep.study.options import options

    return query in options("query")


def readings_of(file: Path, options: list[str], tree: "Tree") -> "QueryReadings":
    from dcep.cep.needs import QueryDemand
    from dcep.core.settings import validated
    from dcep.traces.base import READING_OPTIONS, ReadOptions
    from dcep.traces.query_readings import QueryReadings

    given = {}
    if options:
        from dcep.study.overrides import one_value_each

        given = one_value_each(options)
    for key in given.keys() - READING_OPTIONS:
        raise InputError(f"{key}: unknown option; expected one of {', '.join(READING_OPTIONS)}")
    readings = QueryReadings(file, validated(ReadOptions, given), QueryDemand([tree]))
    warn(readings.warnings)
    return readings
