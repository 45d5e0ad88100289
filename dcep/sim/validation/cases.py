"""A case is a folder with `case.json`, `movement.ns2` and `traffic.csv`."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, cast, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import ConfigDict, Field

from dcep.archive.reader import Archive
from dcep.core.movement import Movement
from dcep.core.parts import built, part_class
from dcep.core.settings import Integer, Number, Period, Settings, choices, validated
from dcep.core.units import SECOND, nanoseconds
from dcep.errors import InputError
from dcep.locations import SHIPPED_CASES
from dcep.net.network import MAX_PAYLOAD_BYTES, Topology
from dcep.net.networks.base import NetworkModel
from dcep.net.networks.radio import MAX_NODE_SECONDS, MAX_RADIO_NODES, WifiPart
from dcep.net.phy import DEFAULT_PHY, Phy
from dcep.traces.base import ReadOptions
from dcep.traces.formats.ns2 import read_ns2, write_ns2
from dcep.traces.tables.loading import load
from dcep.traces.tables.numbers import bounded, numbers
from dcep.traces.text import numbered_lines

COLUMNS = ("id", "time_s", "src", "dst", "bytes")
MAX_DATAGRAMS = 10_000_000
_WHOLE = ("id", "src", "dst", "bytes")

Routing = Literal["olsr", "aodv"]
# A row for each UDP datagram, in time order: its time in ns, source, destination and size. None is resent.
Traffic = NDArray[np.int64]


class _Header(Settings):
    """`case.json`. Further keys only describe the case."""

    model_config = ConfigDict(extra="ignore")

    nodes: Annotated[Integer, Field(ge=1, le=MAX_RADIO_NODES)]
    range_m: Annotated[Number, Field(gt=0, le=1e9)]
    duration_s: Period
    description: str = ""
    routing: Routing = "olsr"
    radio: dict[str, Any] | None = None
    network: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    name: str
    description: str
    range_m: float
    duration_s: float
    network: WifiPart
    movement: Movement
    traffic: Traffic
    phy: Phy = DEFAULT_PHY

    def topology(self) -> Topology:
        """As in ns-3, a transmit power decides the range, whatever `range_m` says."""
        range_m = self.phy.range_m or self.range_m
        return replace(self.network.connect(self.movement, range_m, self.duration_s), phy=self.phy)

    def radio(self) -> dict[str, Any] | None:
        """As `case.json` has it, less the rates."""
        settings = self.phy.model_dump(exclude_none=True, exclude={"kind", "name"})
        return {"standard": self.phy.kind, **settings} if settings else None

    def warnings(self) -> list[str]:
        if not self.phy.range_m or math.isclose(self.phy.range_m, self.range_m, rel_tol=0.01):
            return []
        return [f"{self.name}: range_m is not used, as radio.tx_power_dbm gives {self.phy.range_m:g} m"]

    def options(self) -> dict[str, Any]:
        """The network's settings that are not at their defaults."""
        return self.network.model_dump(exclude_defaults=True, exclude={"kind", "name"})

    def with_options(self, options: Mapping[str, Any]) -> "Case":
        return replace(
            self, network=read_network(self.network.kind, self.options() | dict(options), self.phy)
        )


def list_cases(root: Path = SHIPPED_CASES) -> list[Path]:
    return sorted(path.parent for path in root.glob("*/case.json"))


def read_case(folder: Path) -> Case:
    if not folder.is_dir():
        raise InputError(f"{folder}: expected a folder with case.json, movement.ns2 and traffic.csv")
    header, network, phy = _read_header(folder / "case.json")
    movement = read_ns2(folder / "movement.ns2")
    if movement.labels != tuple(map(str, range(header.nodes))):
        odd = min(set(map(int, movement.labels)) ^ set(range(header.nodes)))
        fault = "missing" if odd < header.nodes else "one too many"
        raise InputError(
            f"{folder / 'movement.ns2'}: node {odd} is {fault}; "
            f"expected nodes 0 to {header.nodes - 1}, as case.json says"
        )
    traffic = _read_traffic(folder / "traffic.csv", header.nodes, nanoseconds(header.duration_s))
    name = folder.resolve().name
    return Case(name, header.description, header.range_m, header.duration_s, network, movement, traffic, phy)


def read_json(path: Path) -> tuple[Any, list[str]]:
    """A JSON file's value and lines."""
    lines = [line for _, line in numbered_lines(path)]
    try:
        return json.loads("\n".join(lines)), lines
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}:1: nested too deeply, or a number is too long") from None


def _read_header(path: Path) -> tuple[_Header, WifiPart, Phy]:
    values, lines = read_json(path)
    if not isinstance(values, dict):
        raise InputError(f"{path}:1: expected an object with nodes, range_m and duration_s")
    try:
        header = validated(_Header, values)
        if header.nodes * header.duration_s > MAX_NODE_SECONDS:
            raise InputError(f"duration_s: nodes times seconds is over the limit of {MAX_NODE_SECONDS:,}")
        phy, rates = (DEFAULT_PHY, {}) if header.radio is None else _read_radio(header.radio)
        if twice := sorted(rates.keys() & header.network.keys()):
            raise InputError(f"network.{twice[0]}: radio has it too")
        return header, read_network(header.routing, rates | header.network, phy), phy
    except InputError as error:
        message, key = str(error), str(error).partition(":")[0].rpartition(".")[2]
        at_key = re.compile(rf'"{re.escape(key)}"\s*:')
        line = next((number for number, text in enumerate(lines, 1) if at_key.search(text)), 1)
        if key in DEFAULT_PHY.default_rates() and key not in (values.get("network") or ()):
            message = message.replace("network.", "radio.", 1)
        raise InputError(f"{path}:{line}: {message.replace('phy=', 'radio.standard=')}") from None


def _read_radio(radio: dict[str, Any]) -> tuple[Phy, dict[str, Any]]:
    """The keys of `phy`, beside `standard` and the network's rates."""
    settings = dict(radio)
    if (standard := str(settings.pop("standard", DEFAULT_PHY.kind))) not in Phy.MEMBERS:
        raise InputError(f"radio.standard: {choices(standard, Phy.MEMBERS)}")
    if standard != DEFAULT_PHY.kind:  # as in the reference cases, where only 802.11b is on the disk
        settings.setdefault("channel", "power")
    model = cast(type[Phy], Phy.MEMBERS[standard])
    rates = {key: settings.pop(key) for key in model.default_rates() if key in settings}
    try:
        return validated(
            model, dict.fromkeys(model.model_fields) | settings | {"kind": standard, "name": standard}
        ), rates
    except InputError as error:
        raise InputError(f"radio{'.' if re.match('[a-z_]+:', str(error)) else ': '}{error}") from None


def read_network(routing: str, options: Mapping[str, Any], phy: Phy) -> WifiPart:
    if options.get("kind", routing) != routing:
        raise InputError(f"network.kind: this case always runs on {routing}; case.json has the key routing")
    model = cast(type[WifiPart], part_class(NetworkModel, routing))
    try:
        network = validated(model, model(kind=routing).model_dump() | phy.default_rates() | dict(options))
    except InputError as error:
        raise InputError(f"network.{error}") from None
    network.check_phy(phy)
    return network


def _read_traffic(path: Path, nodes: int, duration_ns: int) -> Traffic:
    """In time order; simultaneous datagrams keep the order of their rows."""
    table = load(path, ReadOptions(), empty=True)
    names = ["_".join(re.findall("[a-z0-9]+", each.title.lower())) for each in table.columns]
    if wrong := [name for name in COLUMNS if names.count(name) != 1]:
        raise table.fault(f"expected the header {','.join(COLUMNS)}; {wrong[0]} is missing or named twice")
    if table.cells.height > MAX_DATAGRAMS:
        raise table.fault(f"more than the limit of {MAX_DATAGRAMS:,} datagrams")

    def require(name: str, holds: pl.Series, expected: str) -> None:
        table.refuse(~holds.fill_null(False), names.index(name), expected)

    for name in _WHOLE:
        plain = table[names.index(name)].str.contains(r"^\s*\+?[0-9]+([.,]0{1,2})?\s*$")  # 1.000 may be 1000
        require(name, plain, "a whole number from 0, in plain digits")
    rows = pl.DataFrame({name: bounded(table, names.index(name), 2**53) for name in _WHOLE})
    time_ns = (numbers(table, names.index("time_s"), small=table.separator == ";") * SECOND).round()
    require("id", rows["id"].is_first_distinct(), "an id that is not used twice")
    require(
        "time_s",
        time_ns.is_between(0, duration_ns, "left"),
        f"less than the duration, {duration_ns / SECOND} s",
    )
    for name in "src", "dst":
        require(name, rows[name] < nodes, f"nodes 0 to {nodes - 1}")
    require("dst", rows["src"] != rows["dst"], "different nodes")
    require("bytes", rows["bytes"] <= MAX_PAYLOAD_BYTES, f"at most {MAX_PAYLOAD_BYTES}, which fills a frame")
    datagrams = (
        rows.select(time_ns.alias("time"), *_WHOLE[1:]).cast(pl.Int64).sort("time", maintain_order=True)
    )
    return datagrams.to_numpy()


def write_case(case: Case, folder: Path) -> None:
    """In the plain forms that the ns-3 program reads too."""
    folder.mkdir(parents=True, exist_ok=True)
    header = _Header(
        nodes=case.movement.nodes,
        range_m=case.range_m,
        duration_s=case.duration_s,
        description=case.description,
        routing=cast(Routing, case.network.kind),
        radio=case.radio(),
        network=case.options(),
    )
    (folder / "case.json").write_text(header.model_dump_json(indent=1, exclude_defaults=True) + "\n")
    write_ns2(case.movement, folder / "movement.ns2")
    with (folder / "traffic.csv").open("w", newline="\n") as file:
        print(*COLUMNS, sep=",", file=file)
        for number, (time_ns, *rest) in enumerate(case.traffic.tolist()):
            seconds = f"{time_ns // SECOND}.{time_ns % SECOND:09}".removesuffix("000")
            print(number, seconds, *rest, sep=",", file=file)


def case_from_archive(folder: Path, run_id: str | None = None) -> Case:
    """The movement and datagrams of a CEP run: the archive's first, unless one is named.

    Every resend is a datagram of its own. So is every hop, unless the transport is `fixed_timer`: the others
    have relays send messages anew, and the log does not say which.
    """
    archive = Archive(folder)
    runs = archive.table("runs").filter(run_id is None or pl.col("run_id") == run_id).collect()
    if runs.is_empty():
        raise InputError(f"{folder}: no run {run_id}")
    run = runs.row(0, named=True)
    config = archive.config(run)
    if config["network"]["kind"] not in get_args(Routing):
        raise InputError(f"{folder}: expected a run on network=olsr or aodv, found {run['network']}")

    def table(name: str) -> pl.LazyFrame:
        return archive.table(name).filter(pl.col("run_id") == run["run_id"])

    corners = table("trajectories").select("node", pl.col("time_ns") / SECOND, "x_m", "y_m").collect()
    tracks = corners.sort("node", maintain_order=True).partition_by("node", include_key=False)
    hops = table("messages").filter(pl.col("kind") != "beacon")
    if config["transport"]["kind"] == "fixed_timer":
        sent = (
            hops.filter(hop=0)
            .sort("time_ns", "message_id")
            .select("time_ns", "origin", "destination", "bytes")
        )
    else:
        onward = hops.filter(~pl.col("outcome").is_in(["loop", "ttl_expired"]))
        onward = onward.sort("time_ns", maintain_order=True)  # a node's hops end in the order of its queue
        sent = onward.select("time_ns", "sender", pl.coalesce("receiver", "destination"), "bytes")
    phy = built(Phy, config["phy"]) if config.get("phy") else DEFAULT_PHY
    return Case(
        name=folder.resolve().name.removesuffix(".zip"),
        description="A CEP run: "
        + " ".join(f"{key}={run[key]}" for key in ("scenario", "query", "placement", "seed")),
        range_m=config["scenario"]["range_m"],
        duration_s=table("phases").collect()["end_ns"].item() // SECOND + 1,
        network=read_network(config["network"]["kind"], config["network"], phy),
        movement=Movement.from_tracks([track.to_numpy() for track in tracks]),
        traffic=sent.collect().cast(pl.Int64).to_numpy(),
        phy=phy,
    )
