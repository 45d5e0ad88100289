"""A case is a folder with `case.json`, `movement.ns2` and `traffic.csv`."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from dcep.core.movement import Movement
from dcep.core.settings import Integer, Number, Period, Settings, validated
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.locations import SHIPPED_CASES
from dcep.net.networks.base import Topology
from dcep.net.networks.radio import MAX_NODE_SECONDS, MAX_RADIO_NODES, Olsr
from dcep.sim.validation.traffic import Datagram, read_traffic, write_traffic
from dcep.traces.formats.ns2 import read_ns2, write_ns2
from dcep.traces.text import numbered_lines


class _Header(Settings):
    """`case.json`. Further keys only describe the case."""

    model_config = ConfigDict(extra="ignore")

    nodes: Annotated[Integer, Field(ge=1, le=MAX_RADIO_NODES)]
    range_m: Annotated[Number, Field(gt=0, le=1e9)]
    duration_s: Period
    description: str = ""
    network: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    name: str
    description: str
    range_m: float
    duration_s: float
    network: Olsr
    movement: Movement
    traffic: Sequence[Datagram]

    def topology(self) -> Topology:
        return self.network.connect(self.movement, self.range_m, self.duration_s)

    def options(self) -> dict[str, Any]:
        """The network's settings that are not at their defaults."""
        return self.network.model_dump(exclude_defaults=True, exclude={"kind", "name"})

    def with_options(self, options: Mapping[str, Any]) -> "Case":
        return replace(self, network=_changed(self.network, options))


def list_cases(root: Path = SHIPPED_CASES) -> list[Path]:
    return sorted(path.parent for path in root.glob("*/case.json"))


def read_case(folder: Path) -> Case:
    if not folder.is_dir():
        raise InputError(f"{folder}: expected a folder with case.json, movement.ns2 and traffic.csv")
    header, network = _read_header(folder / "case.json")
    movement = read_ns2(folder / "movement.ns2")
    if movement.labels != tuple(map(str, range(header.nodes))):
        odd = min(set(map(int, movement.labels)) ^ set(range(header.nodes)))
        fault = "missing" if odd < header.nodes else "one too many"
        raise InputError(
            f"{folder / 'movement.ns2'}: node {odd} is {fault}; "
            f"expected nodes 0 to {header.nodes - 1}, as case.json says"
        )
    traffic = read_traffic(folder / "traffic.csv", header.nodes, nanoseconds(header.duration_s))
    name = folder.resolve().name
    return Case(name, header.description, header.range_m, header.duration_s, network, movement, traffic)


def read_json(path: Path) -> tuple[Any, list[str]]:
    """A JSON file's value and lines."""
    lines = [line for _, line in numbered_lines(path)]
    try:
        return json.loads("\n".join(lines)), lines
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}:1: nested too deeply, or a number is too long") from None


def _read_header(path: Path) -> tuple[_Header, Olsr]:
    values, lines = read_json(path)
    if not isinstance(values, dict):
        raise InputError(f"{path}:1: expected an object with nodes, range_m and duration_s")
    try:
        header = validated(_Header, values)
        if header.nodes * header.duration_s > MAX_NODE_SECONDS:
            raise InputError(f"duration_s: nodes times seconds is over the limit of {MAX_NODE_SECONDS:,}")
        return header, _changed(Olsr(kind="olsr"), header.network)
    except InputError as error:
        key = str(error).partition(":")[0].removeprefix("network.")
        at_key = re.compile(rf'"{re.escape(key)}"\s*:')
        line = next((number for number, text in enumerate(lines, 1) if at_key.search(text)), 1)
        raise InputError(f"{path}:{line}: {error}") from None


def _changed(network: Olsr, options: Mapping[str, Any]) -> Olsr:
    if options.get("kind", "olsr") != "olsr":
        raise InputError("network.kind: a case always runs on olsr")
    try:
        return validated(Olsr, network.model_dump() | dict(options))
    except InputError as error:
        raise InputError(f"network.{error}") from None


def write_case(case: Case, folder: Path) -> None:
    """In the plain forms that the ns-3 program reads too."""
    folder.mkdir(parents=True, exist_ok=True)
    header = _Header(
        nodes=case.movement.nodes,
        range_m=case.range_m,
        duration_s=case.duration_s,
        description=case.description,
        network=case.options(),
    )
    (folder / "case.json").write_text(header.model_dump_json(indent=1, exclude_defaults=True) + "\n")
    write_ns2(case.movement, folder / "movement.ns2")
    write_traffic(folder / "traffic.csv", case.traffic)
