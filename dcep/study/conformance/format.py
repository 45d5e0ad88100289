"""A trace format's invariant: its sample gives valid rows, and it claims that file and no other format's."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from dcep.analysis.wording import counted
from dcep.core.blame import shown
from dcep.core.parts import source_behind
from dcep.core.settings import validated
from dcep.errors import InputError
from dcep.locations import ROOT, SHIPPED_CASES
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes
from dcep.study.overrides import one_value_each
from dcep.traces.base import Head, ReadOptions, TraceFormat
from dcep.traces.formats.native import write_native
from dcep.traces.reading import claims, detect, format_named, parsed
from dcep.traces.text import files_in

Case = tuple[Path, ReadOptions]


def check(name: str, overrides: Sequence[str]) -> str:
    """The overrides are `trace=FILE` and the reader's options, with or without `scenario.` or `workload.`."""
    format = format_named(name)
    given = one_value_each([re.sub(r"^(scenario|workload)\.", "", each) for each in overrides])
    sample = Path(str(given.pop("trace"))) if "trace" in given else _own_sample(format)
    options = validated(ReadOptions, given | {"format": name})
    cases = [(sample, options)] * 2  # the second shows what the first left behind
    read = outcomes(_rows, cases, _command)
    recognition = _check_recognition(format, files_in(sample)[0] if sample.is_dir() else sample, options)
    check_repeatable(_rows, cases, _command, read)
    nodes = counted(read[0]["nodes"].height, "node")
    return f"{shown(sample)} gave valid rows of {nodes}, and the same in another process; {recognition}"


def _own_sample(format: TraceFormat) -> Path:
    if not format.sample:
        raise InputError('it needs a file to read: give trace=FILE, or the class sample = "FILE"')
    source = source_behind(format)
    beside = source and source.files[0].parent / format.sample
    return beside if beside and beside.exists() else Path(format.sample)


def _check_recognition(format: TraceFormat, sample: Path, options: ReadOptions) -> str:
    if type(format).recognises is TraceFormat.recognises:
        return f"it recognises no file, so runs need format={format.kind}"
    if not claims(format, Head.of(sample, options)):
        raise InputError(f"it does not recognise its own sample, {sample}")
    shipped = [*ROOT.glob("traces/*.ns2"), *ROOT.glob("traces/*.xml*"), min(SHIPPED_CASES.glob("*/*.csv"))]
    for path in sorted(shipped) if source_behind(format) else ():  # a built-in reader's claim is graded
        if claims(format, Head.of(path, ReadOptions())):
            raise InputError(f"it claims {path.relative_to(ROOT)}, which is of another format")
    with suppress(InputError):
        if detect(sample, None, options).kind == format.kind:
            return "it recognises that file, and none of another format"
    return f"another reader claims that file too, so runs need format={format.kind}"


def _command(case: Case) -> str:
    return f"dcep trace info {case[0]} format={case[1].format}"


def _rows(case: Case) -> Tables:
    recording = parsed(*case)
    with tempfile.TemporaryDirectory() as folder:
        write_native(recording, path := Path(folder, "trace.parquet"))
        rows = pl.read_parquet(path.read_bytes())
    return {
        "nodes": pl.DataFrame({"label": recording.content.labels}),
        "rows": rows.cast({pl.Enum: pl.String}),
    }
