"""Renders a study's report as HTML, with its figures inside."""

import base64
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import polars as pl
from jinja2 import PackageLoader

from dcep.analysis import shortfall
from dcep.analysis.drawing.gallery import INDEX
from dcep.analysis.losses import SECTION as WRONG
from dcep.analysis.names import number
from dcep.analysis.offline import NOTHING_ELSE, allowed, environment, packed, text_in
from dcep.analysis.verdicts import tally
from dcep.archive.reader import Archive
from dcep.archive.schema import FIGURES, REPORT
from dcep.core.files import identifier, write_text
from dcep.locations import RESULTS

# With WRONG, the sections that have a place of their own. Any other is part of the figures.
BEST, NUMBERS = "Which policy is best", "Numbers"
PUBLISHED, OF_CLAIMS = "Published against measured", "Evidence on the claims that were not reproduced"
_PLACED = {"best": BEST, "wrong": WRONG, "published": PUBLISHED, "evidence": OF_CLAIMS, "numbers": NUMBERS}
MAX_TABLE_ROWS = 500

# They share one scope, in this order.
_SCRIPTS = ("dom.js", "archive.js", "view.js", "chart.js", "curves.js", "runs.js", "explorer.js", "main.js")
_LIBRARIES = ("vendor/d3.min.js", "vendor/plot.umd.min.js")
_POLICY = f"{NOTHING_ELSE}; img-src data:; style-src 'unsafe-inline'"
_TEMPLATES = PackageLoader("dcep.analysis")
_asset = partial(text_in, _TEMPLATES)

_SIGNS = {"above": ">", "below": "<", "not_below": "≥"}


class Table(NamedTuple):
    section: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    wraps: bool = False  # whether those of its cells may that hold words
    folded: bool = False
    anchor: str | None = None  # the claim that links to it


class RunLink(NamedTuple):
    """A cell that leads to a run."""

    run_id: str


def interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"[{number(low)}, {number(high)}]"


def _stated(claim: Mapping[str, Any]) -> str:
    if claim["published"] is not None:
        return number(claim["published"]) + _unit(claim)
    if claim["accepted_low"] is not None:
        return f"{number(claim['accepted_low'])} to {number(claim['accepted_high'])}{_unit(claim)}"
    return f"{_SIGNS[claim['direction']]} {number(claim['neutral'])}"


def _unit(claim: Mapping[str, Any]) -> str:
    return {"reduction": " %", "percentage": " %", "ratio": " ×"}.get(claim["statistic"], "")


def evidence_id(claim: str) -> str:
    return f"evidence-{identifier(claim)[:8]}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def facts_of(archive: Archive, inputs: bool = True) -> dict[str, Any]:
    """An archive's provenance."""
    manifest = archive.manifest
    sizes = {
        f"rows in {name}": table["rows"]
        for name, table in manifest["tables"].items()
        if name in ("runs", "messages")
    }
    digests = {f"SHA-256 of {path}": digest for path, digest in manifest["inputs"].items() if inputs}
    return {**sizes, **manifest["code"], **manifest["dependencies"], **digests}


def render(template: str, **values: Any) -> str:
    pages = environment(_TEMPLATES)
    pages.globals.update(
        base64=_base64,
        has_words=lambda cell: any(map(str.isalpha, str(cell))),
        evidence_id=evidence_id,
        number=number,
        interval=interval,
        shell=shlex.join,
        stated=_stated,
        unit=_unit,
        shortfall=shortfall,
        policy=_POLICY,
    )
    return pages.get_template(template).render(values)


def write_page(
    folder: Path,
    study: Mapping[str, Any],
    claims: pl.DataFrame,
    tables: Sequence[Table],
    facts: Mapping[str, Any],
    notes: Sequence[str] = (),
    variants: Mapping[str, pl.DataFrame] | None = None,
    failures: Table | None = None,
    answers: Sequence[tuple[str, str]] = (),
    rule: str = "",
    trouble: str = "",
    explorer: Mapping[str, Any] | None = None,
) -> None:
    """`claims`, and each of `variants` by its title, are as in claims.csv. Each answer has a title."""
    figures = json.loads((folder / FIGURES / INDEX).read_bytes())
    for figure in figures:
        for kind in "png", "pdf", "csv":
            figure[kind] = (folder / FIGURES / f"{figure['name']}.{kind}").read_bytes()
    sections = dict.fromkeys(
        [*(figure["section"] for figure in figures), *(table.section for table in tables)]
    )
    scripts = [*map(_asset, _LIBRARIES if explorer else ()), "\n".join(map(_asset, _SCRIPTS))]
    page = render(
        "report.html",
        policy=f"{_POLICY}; script-src {' '.join(map(allowed, scripts))}",
        scripts=scripts,
        licences=_asset("vendor/LICENSE"),
        explorer=explorer and packed(explorer),
        filled=set(sections),
        archive=(RESULTS / folder.name).as_posix(),
        answers=answers,
        rule=rule,
        trouble=trouble,
        title=study["title"],
        paper=study["paper"],
        changes=study["changes"],
        names=_PLACED,
        claims=claims.to_dicts(),
        tally=tally(claims.to_dicts()),
        variants={
            name: {row["claim"]: row for row in frame.to_dicts()} for name, frame in (variants or {}).items()
        },
        every_claim=pl.concat([claims, *(variants or {}).values()]).to_dicts(),
        sections=[section for section in sections if section not in _PLACED.values()],
        figures=figures,
        tables=tables,
        anchors={table.anchor for table in tables},
        facts=facts,
        notes=notes,
        failures=failures,
    )
    write_text(folder / REPORT, page)


def link_replay(archive: Path, run_id: str, replay: Path) -> None:
    """Tells the archive's report of a replay in its folder, as a page cannot look for files."""
    report, place = archive / REPORT, replay.resolve()
    if report.is_file() and place.is_relative_to(archive.resolve()) and place != report.resolve():
        address = quote(os.fsencode(place.relative_to(archive.resolve()).as_posix()))
        with suppress(OSError), report.open("a", encoding="utf-8") as page:
            page.write(f'<a hidden data-replay="{escape(run_id)}" href="./{address}"></a>\n')
