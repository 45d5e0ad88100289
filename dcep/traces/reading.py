"""Reads a trace of any format, told by its content."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from dcep.core.parts import guarded, kinds, modules, named, source_behind
from dcep.core.settings import validated
from dcep.core.sources import plug_in_kinds
from dcep.errors import InputError
from dcep.traces.base import (
    LAST_RESORT,
    Head,
    ReadOptions,
    Recording,
    Samples,
    TraceFile,
    TraceFormat,
    node_name,
)
from dcep.traces.rows import checked_content
from dcep.traces.samples import recording_of
from dcep.traces.text import files_in, opened

modules("dcep.traces.formats")  # which join the family

_OF_SAMPLES = "max_gap_s", "always_present"  # the options that dcep applies to any reader's


@cache
def formats() -> dict[str, TraceFormat]:
    """The built-in ones."""
    return {kind: each.option() for kind, each in sorted(TraceFormat.MEMBERS.items())}  # type: ignore[misc]


def format_named(name: str) -> TraceFormat:
    try:
        return named(TraceFormat, name)  # type: ignore[type-abstract]
    except ValueError as error:
        raise InputError(f"format: {' '.join(str(error).split())}") from None


def read_trace(path: Path | str, options: ReadOptions | None = None, **more: object) -> Recording:
    """Options may also be given by name, as in format="csv"."""
    path, options = Path(path), validated(ReadOptions, dict(options or ReadOptions()) | more)
    recording = parsed(path, options)
    return replace(recording, warnings=(*recording.warnings, *rivals(path, options, recording.format)))


def parsed(path: Path, options: ReadOptions) -> Recording:
    """Without the warnings about `rivals`, which come and go while the recording stays the same."""
    if path.is_dir():
        return _read_folder(path, options)
    format = detect(path, options.format, options)
    content = _read(format, path, options)
    if isinstance(content, Samples):
        return _finished(recording_of(path, content, options), [format], options, _OF_SAMPLES)
    return _finished(content, [format], options)


def detect(
    path: Path,
    name: str | None = None,
    options: ReadOptions | None = None,
    likely: TraceFormat | None = None,
) -> TraceFormat:
    """`likely` is asked first, as the files of a folder are mostly of one format.

    A plug-in gets only a file that has no built-in reader's marks, and that none of those can read.
    """
    if name is not None:
        return likely or format_named(name)
    head = Head.of(path, options or ReadOptions())
    if not head.lines:
        raise InputError(f"{path}:1: the file is empty")
    try:
        if likely and not source_behind(likely) and likely.recognises(head) >= 2:
            return likely
        scores = {name: format.recognises(head) for name, format in formats().items()}
    except InputError:  # it begins as a table does, and is none
        if not _claimants(head, []):
            raise
        scores = {}
    top = max(scores.values(), default=0)
    best = [formats()[name] for name, score in scores.items() if top and score == top]
    faults: list[str] = []
    claimants = _claimants(head, faults) if top < 2 else []
    if claimants and not any(_can_read(guess, head) for guess in best):
        best = claimants
    if not best:
        raise InputError(
            f"{path}:1: not a format that dcep knows. Name a table's columns by their positions with "
            f"the option columns, as in {{time: 1, node: 2, value: 3}}, or give the option format: "
            + "\n".join([", ".join(kinds(TraceFormat)), *faults])
        )
    if len(best) > 1:
        names = list(dict.fromkeys(each.kind for each in (*claimants, *best)))
        raise InputError(
            f"{path}:1: could be {' or '.join(names)}; say which with the option format={names[0]}"
        )
    return best[0]


def claims(format: TraceFormat, head: Head) -> bool:
    """Whether it recognises the file. It gets a head of its own, which it cannot spoil for the next."""
    with guarded(format):
        answer = format.recognises(replace(head, text=list(head.text)))
        return bool(answer) if source_behind(format) else answer > LAST_RESORT


def _claimants(head: Head, faults: list[str]) -> list[TraceFormat]:
    """The plug-ins that recognise it. A broken one only adds to `faults`."""
    found = []
    for kind in sorted(plug_in_kinds(TraceFormat.GROUP)):
        try:
            if claims(format := format_named(kind), head):
                found.append(format)
        except InputError as error:
            faults.append(f"A plug-in could not be asked: {error}")
    return found


def _can_read(format: TraceFormat, head: Head) -> bool:
    with suppress(InputError):
        format.read(TraceFile(head.path, head.options))
        return True
    return False


def rivals(path: Path, options: ReadOptions, read_as: str, faults: list[str] | None = None) -> list[str]:
    """A warning for each plug-in that would have read it, had no built-in reader gone first."""
    if options.format or not plug_in_kinds(TraceFormat.GROUP) - {read_as}:
        return []
    head = Head.of(files_in(path)[0] if path.is_dir() else path, options)
    return [
        f"it was taken for {read_as}, as built-in readers go first; for the plug-in, give format={each.kind}"
        for each in _claimants(head, [] if faults is None else faults)
        if f"+{each.kind}+" not in f"+{read_as}+"
    ]


def _read(format: TraceFormat, path: Path, options: ReadOptions) -> Samples | Recording:
    file = TraceFile(path, options)
    if source_behind(format):
        return checked_content(format, file)
    try:
        return format.read(file)  # type: ignore[return-value]
    except InputError as error:
        faults: list[str] = []  # the reader that the user meant may be among the broken ones
        if notes := [*rivals(path, options, format.kind, faults), *faults]:
            raise InputError("\n".join([str(error), *notes])) from None
        raise


def _finished(
    recording: Recording, formats: list[TraceFormat], options: ReadOptions, applied: Iterable[str] = ()
) -> Recording:
    """Only a warning for an option without effect, as one sweep may give it to files of several formats."""
    name = "+".join(sorted(format.kind for format in formats))
    honoured = {"format", *applied, *(option for format in formats for option in format.honours)}
    if any(source_behind(format) and format.holds == "positions" for format in formats):
        honoured.add("coordinates")
    unused = [key for key, value in options if value not in (None, []) and key not in honoured]
    warnings = (f"the option {key} has no effect on the format {name}" for key in unused)
    return replace(recording, format=name, warnings=(*recording.warnings, *warnings))


def _read_folder(folder: Path, options: ReadOptions) -> Recording:
    """Each file is a node, named after it. They are projected together, so that they share their metres."""
    parts: dict[str, Samples] = {}
    used, format, header = {}, None, ""
    for path in files_in(folder):
        with opened(path) as text:
            header, earlier = text.readline(2000), header
        if format is None or format.kind != "csv" or header != earlier:
            format = detect(path, options.format, options, format)
        samples = _read(format, path, options)
        if not isinstance(samples, Samples) or len(samples.labels) != 1:
            raise InputError(f"{path}: in a folder, each file holds the timed positions of one node")
        label = path.relative_to(folder).parent.joinpath(node_name(path)).as_posix()
        if label in parts:
            raise InputError(f"{path}: another file is also the node {label!r}")
        if any(other.geographic != samples.geographic for other in list(parts.values())[:1]):
            raise InputError(f"{path}: the folder mixes metres and degrees")
        parts[label] = samples
        used[format.kind] = format
    every = list(parts.values())
    joined = Samples(
        list(parts),
        np.repeat(np.arange(len(every)), [len(part.node) for part in every]),
        np.concatenate([part.time_s for part in every]),
        np.concatenate([part.x for part in every]),
        np.concatenate([part.y for part in every]),
        every[0].geographic,
        np.concatenate(
            [np.zeros(len(part.node), int) if part.segment is None else part.segment for part in every]
        ),
        all(part.always_present for part in every),
        [f"{label}: {warning}" for label, part in parts.items() for warning in part.warnings],
        waypoints=all(part.waypoints for part in every),
        lone_nodes_stay=all(part.lone_nodes_stay for part in every),
    )
    return _finished(recording_of(folder, joined, options), list(used.values()), options, _OF_SAMPLES)
