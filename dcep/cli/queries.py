"""`dcep match` and `dcep query`"""

import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dcep.cli._options import QueryText
from dcep.errors import InputError, warn

if TYPE_CHECKING:
    from dcep.cep.operators import Tree
    from dcep.core.readings import Reading
    from dcep.traces.query_readings import QueryReadings
    from dcep.traces.recorded_readings import RecordedReadings

    Sample = tuple[Tree, Iterable[Reading], int, float | None, str]  # with its size, seconds and origin


def match(
    query: QueryText,
    file: Annotated[Path, typer.Argument(metavar="READINGS", help="A table of time,stream,value,... rows.")],
    options: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPTION=VALUE ...]", help="What the file leaves open, such as time_unit=ms."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a list of {start_s, end_s, readings}, with any group.")
    ] = False,
) -> None:
    """Find a query's matches in a file of readings, with the reference evaluator."""
    from dcep.study.file_matches import json_text, matches_in, table_text

    tree = _tree_of(query)
    readings = _readings_of(file, options or [], tree)
    matches = matches_in(readings, tree, as_json)
    sys.stdout.writelines((json_text if as_json else table_text)(matches))
    print(f"readings: {readings.size:,}, matches: {matches.rows.height:,}", file=sys.stderr)


def query(
    text: QueryText,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OVERRIDE ...]",
            help="Those of a run, such as workload=bursty, whose readings give the rates. "
            "With --readings, that file's options.",
        ),
    ] = None,
    rate: Annotated[
        list[str] | None,
        typer.Option(metavar="[STREAM=]N", help="Readings a second of the assumed sources; 1 by default."),
    ] = None,
    readings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the rates from this file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the operators as JSON.")] = False,
) -> None:
    """Draw a query's operator tree, with the rate of events into and out of each operator."""
    from dcep.cep.limits import Explosion
    from dcep.study.query_rates import described, drawn, estimate

    if rate and (words or readings):
        raise InputError("--rate: is for assumed sources, and goes with neither overrides nor --readings")
    if readings:
        found_in = _readings_of(readings, words or [], tree := _tree_of(text))
        sample: Sample = tree, found_in, found_in.size, None, str(readings)
    elif words or (_is_named(text) and not rate):
        sample = _of_a_run(text, words or [])
    else:
        sample = _assumed(text, rate or [])
    tree, sampled, size, duration_s, origin = sample
    try:
        found = estimate(tree, sampled, size, duration_s)
    except Explosion as error:
        found = None
        warn([f"there are no rates. {error}"])
    if as_json:
        facts = {"readings": size, "from": origin, "selectivity": found and found.selectivity}
        print(json.dumps(facts | {"operators": described(tree, found)}, indent=1))
        return
    print("\n".join(drawn(tree, found)))
    if found:
        ratio = f"{found.selectivity:.3g} readings per match" if found.selectivity else "No match"
        print(f"\n{ratio}, on {size:,} readings over {found.duration_s:,.0f} s from {origin}.")


def _of_a_run(text: str, overrides: list[str]) -> "Sample":
    from dcep.sim.continuous.readings import run_readings
    from dcep.sim.run import warnings
    from dcep.study.compose import continuous_config
    from dcep.study.overrides import one_value_each

    config = continuous_config(
        {"query" if _is_named(text) else "query.text": text} | one_value_each(overrides)
    )
    warn(warnings(config))
    movement = config.scenario.checked_movement(config.seed, config.duration_s)
    readings = run_readings(config, config.roles(), movement)
    origin = f"workload={config.workload.name}"
    return config.query.tree, readings, len(readings), config.workload.length_s(config.demand), origin


def _assumed(text: str, rates: list[str]) -> "Sample":
    from dcep.cep.operators import streams
    from dcep.core.settings import choices
    from dcep.study.query_rates import ASSUMED, assumed_readings

    tree, given = _tree_of(text), {}
    for word in rates:
        stream, _, number = word.rpartition("=")
        if stream and stream not in streams(tree):
            raise InputError(f"--rate: the query has no stream {stream!r}; {choices(stream, streams(tree))}")
        try:
            given[stream] = float(number)
        except ValueError:
            given[stream] = math.nan
        if not 1e-4 <= given[stream] <= 1e6:
            raise InputError(f"--rate: expected 0.0001 to 1,000,000 readings a second, found {number[:40]!r}")
    readings, duration_s = assumed_readings(
        tree, {s: given.get(s, given.get("", 1.0)) for s in streams(tree)}
    )
    return tree, readings, len(readings), duration_s, ASSUMED


def _tree_of(query: str) -> "Tree":
    from dcep.cep.needs import surprises
    from dcep.cep.splitting import compile_query

    if _is_named(query):
        from dcep.study.compose import continuous_config

        return continuous_config({"query": query}).query.tree
    warn(surprises(tree := compile_query(query)))
    return tree


def _is_named(query: str) -> bool:
    if not query.replace("-", "_").isidentifier():
        return False
    from dcep.study.options import options

    return query in options("query")


def _readings_of(file: Path, options: list[str], tree: "Tree") -> "QueryReadings | RecordedReadings":
    from dcep.cep.needs import QueryDemand
    from dcep.core.settings import validated
    from dcep.traces.base import READING_OPTIONS, ReadOptions
    from dcep.traces.recorded_readings import readings_in

    given = {}
    if options:
        from dcep.study.overrides import one_value_each

        given = one_value_each(options)
    for key in given.keys() - {*READING_OPTIONS, "format"}:
        raise InputError(f"{key}: unknown option; expected one of format, {', '.join(READING_OPTIONS)}")
    readings = readings_in(file, validated(ReadOptions, given), QueryDemand([tree]))
    warn(readings.warnings)
    return readings
