"""How results show themselves in a notebook. Text stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import polars as pl

# Notebooks would read dollar signs as mathematics.
_OPENING = '<div class="tex2jax_ignore mathjax_ignore">'
_FRAME = (
    'sandbox="allow-scripts" style="width: 100%; height: 720px; border: 1px solid #d8dee6; resize: vertical"'
)


class Page(str):
    """A whole HTML page. A notebook shows it in a frame, from which it can reach nothing."""

    def _repr_html_(self) -> str:
        return f'<div><iframe title="Replay" {_FRAME} srcdoc="{escape(self)}"></iframe></div>'

    def __repr__(self) -> str:
        return f"<a page of {len(self):,} characters>"


class Explanation(str):
    """The text of `dcep explain`, with every event in the frames of its `--json`."""

    missed: pl.DataFrame
    false_positives: pl.DataFrame
    duplicates: pl.DataFrame
    delays: pl.DataFrame

    def __repr__(self) -> str:
        return str(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def card(title: str, about: str, *blocks: str) -> str:
    """`blocks` are HTML."""
    return f"{_OPENING}<p><b>{escape(title)}</b> <code>{escape(about)}</code></p>{''.join(blocks)}</div>"


def table(rows: Sequence[Sequence[str]], headed: bool = True) -> str:
    lines = (
        "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row)
        for index, row in enumerate(rows)
        for tag in ["th" if headed and not index else "td"]
    )
    style = "overflow-x: auto; white-space: nowrap"
    return f'<div style="{style}"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'


def folded(summary: str, block: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{block}</details>"


def notes(texts: Iterable[str]) -> str:
    return "".join(f'<p style="white-space: pre-wrap">{escape(text)}</p>' for text in texts)
