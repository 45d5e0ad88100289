"""`dcep query`"""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dcep.cli._options import QueryText
from dcep.cli._queries import is_named, readings_of, tree_of
from dcep.errors import InputError, warn

if TYPE_CHECKING:
    from collections.abc import Iterable

    from dcep.cep.operators import Tree
    from dcep.core.readings import Reading

    Sample = tuple[Tree, Iterable[Reading], int, float | None, str]  # with its size, seconds and origin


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
    from dcep.study.inspection.estimates import described, drawn, estimate

    if rate and (words or readings):
        raise InputError("--rate: is for assumed sources, and goes with neither overrides nor --readings")
    if readings:
        found_in = readings_of(readings, words or [], tree := tree_of(text))
        sample: Sample = tree, found_in, found_in.size, None, str(readings)
    else:
        sample = (
            _of_a_run(text, words or [])
            if words or (is_named(text) and not rate)
            else _assumed(text, rate or [])
        )
    tree, sampled, size, duration_s, origin = sample
    try:
        found = estimate(tree, sampled, size, duration_s)
    except InputError as error:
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
    from dcep.sim.continuous.driver import run_readings
    from dcep.sim.run import warnings
    from dcep.study.compose import continuous_config
    from dcep.study.overrides import one_value_each

    config = continuous_config(
        {"query" if is_named(text) else "query.text": text} | one_value_each(overrides)
    )
    warn(warnings(config))
    movement = config.scenario.movement(config.seed, config.duration_s)
    readings = run_readings(config, config.scenario.roles(config.seed), movement)
    origin = f"workload={config.workload.name}"
    return config.query.tree, readings, len(readings), config.workload.length_s(config.demand), origin


def _assumed(text: str, rates: list[str]) -> "Sample":
    from dcep.cep.operators import streams
    from dcep.core.settings import choices
    from dcep.study.inspection.estimates import ASSUMED, assumed_readings

    tree, given = tree_of(text), {}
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
