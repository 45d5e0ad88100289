"""What the scenario and the workload that replay a file have in common."""

import os
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from dcep.core.files import identifier
from dcep.core.parts import Component, named
from dcep.core.settings import Number, Text
from dcep.core.sources import Source, offered, plug_in_kinds, source_of
from dcep.errors import InputError
from dcep.locations import ROOT
from dcep.traces.base import CALENDAR_S, MAX_MAGNITUDE, ReadOptions, Recording, TraceFormat, file_time
from dcep.traces.text import file_digest

CACHE_VARIABLE = "DCEP_TRACE_CACHE"  # a folder for parsed traces; the workflow sets it for its jobs


FileTime = Annotated[Number, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE), BeforeValidator(file_time)]


class _Request(NamedTuple):
    path: Path
    digest: str
    options: str  # JSON


_Digests = tuple[tuple[str, str], ...]  # of plug-ins by kind, so that no cache outlives an edit


def _digests(sources: list[Source]) -> _Digests:
    return tuple((source.kind, source.digest) for source in sources)


class Replay(Component, ReadOptions):
    trace: Text  # its path
    # where in the file to begin, in its seconds or as 2026-01-26T16:00; null is its start
    start_s: FileTime | None = None
    # after this, nodes rest, and contacts and readings cease; null plays it all
    end_s: FileTime | None = None
    speed_factor: Annotated[Number, Field(ge=1e-6, le=1e6)] = 1.0  # 2 plays it twice as fast

    @field_validator("trace", mode="before")
    @classmethod
    def _given(cls, value: Any) -> Any:
        if value in (None, ""):
            raise ValueError("expected the path of a trace")
        return value

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.start_s is not None and self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must come after start_s")
        return self

    def input_files(self) -> dict[str, Path]:
        """The traces that dcep ships are found from any folder."""
        path = Path(self.trace).expanduser()
        return {"trace": _shipped()[path] if path in _shipped() and not path.exists() else path}

    def recording(self) -> Recording:
        if not plug_in_kinds(TraceFormat.GROUP):
            return _load(self._request(), ())
        if recording := self._by_built_in():
            return recording
        with offered(sources := self._candidates()):
            return _load(self._request(), _digests(sources))

    def named_parts(self) -> list[TraceFormat]:
        kinds = sorted(plug_in_kinds(TraceFormat.GROUP))
        if not kinds or self._by_built_in():
            return []
        used = f"+{self.recording().format}+"  # a folder may have several
        return [named(TraceFormat, kind) for kind in kinds if f"+{kind}+" in used]  # type: ignore[type-abstract]

    def _request(self) -> _Request:
        path = self.input_files()["trace"]
        return _Request(path, file_digest(path), self.model_dump_json(include=set(ReadOptions.model_fields)))

    def _by_built_in(self) -> Recording | None:
        names_a_plug_in = self.format in plug_in_kinds(TraceFormat.GROUP)
        return None if names_a_plug_in else _load_without_plug_ins(self._request())

    def _candidates(self) -> list[Source]:
        """The plug-ins that have a say: any that is asked could recognise the file, or end a tie."""
        sources = []
        for kind in sorted(plug_in_kinds(TraceFormat.GROUP)):
            with suppress(InputError):  # it fails its own runs only
                sources.append(source_of(TraceFormat.GROUP, kind) if self.format in (None, kind) else None)
        return list(filter(None, sources))

    def span_s(self, group: str, last_s: float) -> tuple[float, float]:
        """The file's times at which the replay begins and ends. Nothing happens in it after `last_s`."""
        first_s = self.recording().start_s
        for key, time_s in ("start_s", self.start_s), ("end_s", self.end_s):
            # A file of simulated seconds holds from 0, even if nothing happens at first.
            earliest_s = first_s if key == "end_s" or first_s > CALENDAR_S else min(first_s, 0)
            if time_s is not None and (time_s < earliest_s or (key == "start_s" and time_s > last_s)):
                raise InputError(f"{group}.{key}: {self.trace} runs from {first_s:.15g} to {last_s:.15g} s")
        if self.start_s is None and self.end_s == first_s:
            raise InputError(f"{group}.end_s: must come after the start of {self.trace}")
        start_s = first_s if self.start_s is None else self.start_s
        return start_s, last_s if self.end_s is None else min(last_s, self.end_s)

    def reader_warnings(self) -> list[str]:
        return [f"{self.trace}: {warning}" for warning in (*self.recording().warnings, *self.rivals())]

    def rivals(self) -> list[str]:
        """A warning for each plug-in that would have read the file, had no built-in reader gone first."""
        sources = self._candidates()
        return _rivals(self._request(), self.recording().format, _digests(sources)) if sources else []


@cache
def _shipped() -> dict[Path, Path]:
    return {path.relative_to(ROOT): path for path in (ROOT / "traces").glob("*.*")}


@lru_cache(maxsize=4)
def _load(request: _Request, plug_ins: _Digests) -> Recording:
    from dcep.traces.formats.native import read_native, write_native
    from dcep.traces.reading import parsed

    path, digest, options = request
    folder = os.environ.get(CACHE_VARIABLE)
    # The name is part of the key, as a file of one node gives that node its label.
    cached = Path(folder, f"{identifier([digest, path.name, options, plug_ins])}.parquet") if folder else None
    if cached and cached.exists():
        return read_native(cached)
    recording = parsed(path, ReadOptions.model_validate_json(options))
    if cached:
        write_native(recording, cached)
    return recording


@lru_cache(maxsize=4)
def _load_without_plug_ins(request: _Request) -> Recording | None:
    with suppress(InputError), offered([], alone=True):
        return _load(request, ())
    return None


@lru_cache(maxsize=4)
def _rivals(request: _Request, read_as: str, plug_ins: _Digests) -> list[str]:
    from dcep.traces.reading import rivals

    return rivals(request.path, ReadOptions.model_validate_json(request.options), read_as)
