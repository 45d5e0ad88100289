"""`dcep trace` and `dcep replay`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dcep.errors import InputError, warn

if TYPE_CHECKING:
    from dcep.traces.base import Recording

trace = typer.Typer(no_args_is_help=True, help="Describe, draw or convert movement, contacts or readings.")

Words = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE [OPTION=VALUE ...]",
        help="A file or folder, and what it leaves open, such as day_first=true. "
        "Without a file, the overrides of a run, such as scenario=manhattan seed=3.",
    ),
]
FileFormat = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's format, if not told by its content.")
]
Range = Annotated[float | None, typer.Option("--range", metavar="METRES", help="The radio range, for links.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="Its ending gives its format.")]

_SHOWN_ITEMS = 10


def _load(
    words: list[str], format: str | None, range_m: float | None = None
) -> tuple["Recording", float | None]:
    """The trace, and the range that goes with it."""
    from dcep.core.settings import validated
    from dcep.traces.base import ReadOptions, Recording
    from dcep.traces.reading import read_trace

    if range_m is not None and not 0.001 <= range_m <= 1e9:
        raise InputError(f"--range: expected metres above 0, found {range_m:g}")
    if "=" in words[0] and not Path(words[0]).exists():
        from dcep.sim.infrastructure import of_radios
        from dcep.sim.run import warnings
        from dcep.study.compose import run_config

        values = _values(words)
        if format or "workload.trace" in values:
            raise InputError(
                "overrides describe a scenario; give a sensor file, or one with --format, as FILE"
            )
        config = run_config(values)
        movement = config.scenario.checked_movement(config.seed, config.duration_s).window(
            0, config.duration_s
        )
        warn(warnings(config))
        radios = of_radios(movement, config.scenario.checked_roles(config.seed))
        recording = Recording(movement, 0, config.duration_s, format=config.scenario.name, radios=radios)
        return recording, range_m or config.scenario.range_m
    options = dict.fromkeys(ReadOptions.model_fields) | {"format": format} | _values(words[1:])
    recording = read_trace(Path(words[0]), validated(ReadOptions, options))
    warn([f"{words[0]}: {warning}" for warning in recording.warnings])
    return recording, range_m


def _values(words: list[str]) -> dict[str, Any]:
    if not words:
        return {}
    from dcep.study.overrides import one_value_each

    return one_value_each(words)


@trace.command()
def info(
    words: Words,
    at: Annotated[
        list[str] | None, typer.Option(metavar="NODE@TIME", help="Where a node is at a time.")
    ] = None,
    range_m: Range = None,
    format: FileFormat = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print a trace's size, and the numbers that define its mobility class."""
    from dcep.study.trace_info import describe

    further = [word for word in words[1:] if at and "@" in word and "=" not in word]  # --at A@1 B@2
    recording, range_m = _load([word for word in words if word not in further], format, range_m)
    facts = describe(recording, [*(at or []), *further], range_m)
    if facts.get("mobility", {}).get("range_m", 0) is None:
        warn(["the trace is large, so its links are worked out only with --range"])
    print(json.dumps(facts, indent=1) if as_json else "\n".join(_lines(facts)))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    for key, value in facts.items():
        if key in ("mobility", "attributes"):
            yield from _lines(value)
        elif key != "warnings":
            yield f"{key:<24}{_shown(value)}"


def _shown(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return ("\n" + " " * 24).join(map(_shown, value))
    if isinstance(value, dict):
        return _listed([f"{_shown(key)}: {_shown(item)}" for key, item in value.items()])
    if isinstance(value, list):
        return _listed(list(map(_shown, value)))
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1 else f"{round(value, 3):.15g}"
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)


def _listed(items: list[str]) -> str:
    rest = [f"and {len(items) - _SHOWN_ITEMS:,} more"] if len(items) > _SHOWN_ITEMS else []
    return ", ".join([*items[:_SHOWN_ITEMS], *rest])


def _check_apart(words: list[str], out: Path) -> None:
    if out.resolve().is_relative_to(Path(words[0]).resolve()):
        raise InputError(f"--out {out}: is the trace itself, or inside it")


@trace.command()
def plot(words: Words, out: Out, range_m: Range = None, format: FileFormat = None) -> None:
    """Draw a trace as .png, .pdf or .svg."""
    from dcep.study.trace_plot import plot

    _check_apart(words, out)
    recording, range_m = _load(words, format, range_m)
    plot(recording, Path(words[0]).name, range_m, out)


@trace.command()
def convert(words: Words, out: Out, format: FileFormat = None) -> None:
    """Write a trace as .parquet, or its movement as .ns2 for ns-2 and ns-3."""
    from dcep.study.trace_info import convert

    _check_apart(words, out)
    warn(convert(_load(words, format)[0], out))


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
    warn(case.warnings())

    # Only now: bad input need not wait for Numba.
    from dcep.sim.validation.replay import replay
    from dcep.sim.validation.results import mean, rounded

    result = rounded(mean([replay(case, seed) for seed in range(1, seeds + 1)]))
    print(json.dumps(result, indent=1) if as_json else "\n".join(_result_lines(result)))


def _setting(override: str) -> tuple[str, Any]:
    key, equals, value = override.partition("=")
    if not (equals and key.startswith("network.")):
        raise InputError(f"{override}: expected network.KEY=VALUE")
    return key.removeprefix("network."), value  # the settings' types convert the text


def _result_lines(result: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for key, value in result.items():
        if isinstance(value, dict):
            lines += [key, *_result_lines(value, indent="  ")]
        else:
            lines.append(f"{indent + key:<22}{'null' if value is None else format(value, '.10g')}")
    return lines
