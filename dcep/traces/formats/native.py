"""dcep's own Parquet: a parsed trace, exactly. `dcep trace convert` and the trace cache write it."""

import json
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from dcep.core.files import atomic
from dcep.core.movement import NO_ROAD, Floats, Movement, Odometry
from dcep.core.settings import Number, Settings, validated
from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.base import MAX_MAGNITUDE, Head, Measurements, Recording, TraceFile, TraceFormat
from dcep.traces.contacts import Contacts
from dcep.traces.text import MAX_UNPACKED_BYTES

_KEY = "dcep"
_ATTRIBUTE = "attribute "  # before its name, which could be any
_TEXT = "text "
_UNREADABLE = OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException


class _Header(Settings):
    version: Literal[1]
    kind: Literal["Movement", "Contacts", "Measurements"]
    labels: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_NODES)]
    start_s: Number
    end_s: Number
    warnings: tuple[str, ...]
    origin: tuple[Number, Number] | None
    path_m: dict[str, Number] | None
    format: str


def write_native(recording: Recording, path: Path) -> None:
    content = recording.content
    labels = pl.Series(content.labels, dtype=pl.Enum(content.labels))
    if isinstance(content, Movement):
        columns = {"node": labels.gather(np.repeat(np.arange(content.nodes), np.diff(content.offsets)))}
        numbers = dict(zip(("time_s", "x_m", "y_m"), content.corners.T, strict=True))
        if odometry := recording.odometry:
            columns["road"] = pl.Series([*odometry.roads, None], dtype=pl.String).gather(odometry.road)
            numbers |= {"speed_mps": odometry.speed, "heading_deg": odometry.heading}
    elif isinstance(content, Contacts):
        columns = {"a": labels.gather(content.a), "b": labels.gather(content.b)}
        numbers = {"start_s": content.start_s, "end_s": content.end_s}
    else:
        columns = {"sensor": labels.gather(content.sensor)} | {
            _TEXT + name: pl.Series(cells.tolist(), dtype=pl.String) for name, cells in content.texts.items()
        }
        numbers = {"time_s": content.time_s} | {
            _ATTRIBUTE + name: values for name, values in content.attributes.items()
        }
    header = {key: value for key, value in vars(recording).items() if key in _Header.model_fields}
    header |= {"version": 1, "kind": type(content).__name__, "labels": content.labels}
    with atomic(path) as partial:
        pl.DataFrame(columns | numbers, nan_to_null=True).write_parquet(
            partial, metadata={_KEY: json.dumps(header)}
        )


def read_native(path: Path) -> Recording:
    try:
        with path.open("rb") as file:
            header = validated(_Header, json.loads(pl.read_parquet_metadata(file)[_KEY]))
            file.seek(0)
            table = pl.scan_parquet(file)
            if table.select(pl.len()).collect().item() * 8 * len(table.collect_schema()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it is larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
            rows = table.collect()
            content, odometry = _content(header, rows), _odometry(rows) if "road" in rows.columns else None
    except (InputError, ValueError, KeyError, *_UNREADABLE) as error:
        raise InputError(
            f"{path}: not a trace as dcep writes it: {str(error).splitlines()[0][:200]}"
        ) from None
    return Recording(content, **header.model_dump(exclude={"version", "kind", "labels"}), odometry=odometry)


def _odometry(table: pl.DataFrame) -> Odometry:
    names = table["road"].cast(pl.String)
    roads = tuple(sorted(names.drop_nulls().unique()))
    road = names.cast(pl.Enum(roads)).to_physical().cast(pl.Int32).fill_null(NO_ROAD).to_numpy()
    speed, heading = (table[name].cast(pl.Float64).to_numpy() for name in ("speed_mps", "heading_deg"))
    _require(~np.isinf([speed, heading]), "a speed or heading is out of range")
    return Odometry(speed, heading, road, roads)


def _content(header: _Header, table: pl.DataFrame) -> Movement | Contacts | Measurements:
    """The file may have been edited, so whatever later code relies on is checked."""

    def nodes(name: str) -> NDArray[np.int64]:
        _require(not table[name].has_nulls(), f"{name} is empty in places")
        return table[name].cast(pl.Enum(header.labels)).to_physical().to_numpy().astype(np.int64)

    def numbers(name: str, gaps: bool = False) -> Floats:
        values = table[name].cast(pl.Float64).to_numpy()
        _require((abs(values) <= MAX_MAGNITUDE) | (gaps and np.isnan(values)), f"{name} is out of range")
        return values

    if header.kind == "Contacts":
        a, b, start_s, end_s = nodes("a"), nodes("b"), numbers("start_s"), numbers("end_s")
        _require((a != b) & (start_s <= end_s), "a contact has one node, or ends before it starts")
        return Contacts.from_intervals(header.labels, a, b, start_s, end_s)
    if header.kind == "Measurements":
        _require(table["time_s"].is_sorted(), "the rows are not in order of time")
        names = (name for name in table.columns if name.startswith(_ATTRIBUTE))
        attributes = {
            name.removeprefix(_ATTRIBUTE): table[name].cast(pl.Float64).to_numpy() for name in names
        }
        names = (name for name in table.columns if name.startswith(_TEXT))
        texts = {name.removeprefix(_TEXT): table[name].cast(pl.String).to_numpy() for name in names}
        return Measurements(header.labels, nodes("sensor"), numbers("time_s"), attributes, texts)
    node = nodes("node")
    # A slow enough last leg may end at any time.
    corners = np.column_stack(
        [table["time_s"].cast(pl.Float64), numbers("x_m", gaps=True), numbers("y_m", gaps=True)]
    )
    sizes, step = np.bincount(node, minlength=len(header.labels)), np.diff(node)
    ordered = (step > 0) | ((step == 0) & (np.diff(corners[:, 0]) >= 0))
    whole = sizes.all() and np.isfinite(corners[:, 0]).all()
    _require(whole and ordered.all(), "the rows are not by node and time")
    _require(np.isnan(corners[:, 1]) == np.isnan(corners[:, 2]), "a position has only one coordinate")
    return Movement(header.labels, np.concatenate([[0], np.cumsum(sizes)]), corners)


def _require(holds: ArrayLike, otherwise: str) -> None:
    if not np.all(holds):
        raise ValueError(otherwise)


class Native(TraceFormat, kind="dcep"):
    def recognises(self, head: Head) -> float:
        if not head.is_parquet:
            return 0
        try:
            with head.path.open("rb") as file:
                return 3 if _KEY in pl.read_parquet_metadata(file) else 0
        except _UNREADABLE:
            return 0

    def read(self, file: TraceFile) -> Recording:
        return read_native(file.path)
