"""Replays a movement file."""

from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any

from pydantic import Field, field_validator

from dcep.errors import InputError
from dcep.settings import Number, Text
from dcep.traces.formats.ns2 import read_ns2
from dcep.traces.mobility.base import Roles, Scenario
from dcep.traces.movement import Movement
from dcep.traces.text import file_digest

DEFAULT_STREAMS = "ABCDEF"


@lru_cache(maxsize=4)
def _read(path: Path, digest: str) -> Movement:
    return read_ns2(path)


class Trace(Scenario):
    trace: Text
    start_s: Annotated[Number, Field(ge=0, le=1e12)]
    sink: Text | None
    sources: dict[str, Text] | None

    @field_validator("trace", mode="before")
    @classmethod
    def _given(cls, value: Any) -> Any:
        if value in (None, ""):
            raise ValueError("expected the path of an ns-2 movement file")
        return value

    @field_validator("sources", mode="before")
    @classmethod
    def _letter_a_list(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if len(value) > len(ascii_uppercase):
            raise ValueError("a list names the streams A to Z; for more, use {STREAM: node}")
        return dict(zip(ascii_uppercase, value, strict=False))

    def input_files(self) -> dict[str, Path]:
        return {"trace": Path(self.trace).expanduser()}

    def _whole(self) -> Movement:
        path = self.input_files()["trace"]
        return _read(path, file_digest(path))

    def roles(self) -> Roles:
        labels = self._whole().labels
        nodes = {label: node for node, label in enumerate(labels)}

        def find(key: str, label: str) -> int:
            if label not in nodes:
                known = f"its {len(labels)} nodes run from {labels[0]} to {labels[-1]}"
                raise InputError(f"scenario.{key}: {self.trace} has no node {label!r}; {known}")
            return nodes[label]

        sink = 0 if self.sink is None else find("sink", self.sink)
        if self.sources is None:
            others = (node for node in range(len(labels)) if node != sink)
            return Roles(labels, sink, dict(zip(DEFAULT_STREAMS, others, strict=False)))
        return Roles(
            labels, sink, {stream: find(f"sources.{stream}", at) for stream, at in self.sources.items()}
        )

    def movement(self, seed: int, duration_s: float) -> Movement:
        return self._whole().window(self.start_s, duration_s)
