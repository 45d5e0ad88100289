"""Reads a trace of any format, told by its content."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from dcep.core.parts import modules
from dcep.core.settings import choices
from dcep.errors import InputError
from dcep.traces.base import Format, Head, ReadOptions, Recording, Samples, node_name
from dcep.traces.samples import recording_of
from dcep.traces.text import files_in, opened


@cache
def formats() -> dict[str, Format]:
    members = (each for module in modules("dcep.traces.formats").values() for each in vars(module).values())
    return dict(sorted({each.name: each for each in members if isinstance(each, Format)}.items()))


def detect(
    path: Path, name: str | None = None, options: ReadOptions | None = None, likely: Format | None = None
) -> Format:
    """`likely` is asked first, as the files of a folder are mostly of one format."""
    if name is not None:
        if name not in formats():
            raise InputError(f"format: unknown format {name!r}; {choices(name, formats())}")
        return formats()[name]
    head = Head.of(path, options or ReadOptions())
    if not head.lines:
        raise InputError(f"{path}:1: the file is empty")
    if likely and likely.recognises(head) >= 2:
        return likely
    scores = {name: format.recognises(head) for name, format in formats().items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if not any(scores.values()):
        raise InputError(
            f"{path}:1: not a format that dcep knows. Name a table's columns by their positions with "
            f"the option columns, as in {{time: 1, node: 2, value: 3}}, or give the option format: "
            + ", ".join(best)
        )
    if len(best) > 1:
        raise InputError(
            f"{path}:1: could be {' or '.join(best)}; say which with the option format={best[0]}"
        )
    return formats()[best[0]]


def read_trace(path: Path, options: ReadOptions | None = None) -> Recording:
    options = options or ReadOptions()
    if path.is_dir():
        return _read_folder(path, options)
    format = detect(path, options.format, options)
    return _finished(format.read(path, options), [format], options)


def _finished(recording: Recording, formats: list[Format], options: ReadOptions) -> Recording:
    """Only a warning for an option without effect, as one sweep may give it to files of several formats."""
    name = "+".join(sorted(format.name for format in formats))
    honoured = {"format", *(option for format in formats for option in format.options)}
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
        if format is None or format.name != "csv" or header != earlier:
            format = detect(path, options.format, options, format)
        samples = format.samples(path, options) if format.samples else None
        if samples is None or len(samples.labels) != 1:
            raise InputError(f"{path}: in a folder, each file holds the timed positions of one node")
        label = path.relative_to(folder).parent.joinpath(node_name(path)).as_posix()
        if label in parts:
            raise InputError(f"{path}: another file is also the node {label!r}")
        if any(other.geographic != samples.geographic for other in list(parts.values())[:1]):
            raise InputError(f"{path}: the folder mixes metres and degrees")
        parts[label] = samples
        used[format.name] = format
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
    return _finished(recording_of(folder, joined, options), list(used.values()), options)
