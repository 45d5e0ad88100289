"""`dcep replay`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from dcep.errors import InputError


def replay(
    folder: Annotated[
        Path,
        typer.Argument(metavar="CASE_DIR", help="A folder with case.json, movement.ns2 and traffic.csv."),
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[network.KEY=VALUE ...]", help="Radio settings, such as network.hop_limit=8."
        ),
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="Average over seeds 1 to N.")
    ] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Replay a case's movement and datagrams on the network alone."""
    from dcep.sim.validation.cases import read_case

    options = dict(map(_setting, overrides or []))
    case = read_case(folder).with_options(options)

    from dcep.sim.validation.replay import (
        replay as replay_seed,
    )  # only now: bad input need not wait for Numba
    from dcep.sim.validation.results import mean, rounded

    result = rounded(mean([replay_seed(case, seed) for seed in range(1, seeds + 1)]))
    print(json.dumps(result, indent=1) if as_json else "\n".join(_lines(result)))


def _setting(override: str) -> tuple[str, Any]:
    key, equals, value = override.partition("=")
    if not (equals and key.startswith("network.")):
        raise InputError(f"{override}: expected network.KEY=VALUE")
    return key.removeprefix("network."), value  # the settings' types convert the text


def _lines(result: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for key, value in result.items():
        if isinstance(value, dict):
            lines += [key, *_lines(value, indent="  ")]
        else:
            lines.append(f"{indent + key:<22}{'null' if value is None else format(value, '.10g')}")
    return lines
