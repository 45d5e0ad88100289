"""Tables for people: as CSV, Markdown, LaTeX or aligned text. Text in them stays text."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from dcep.core.files import atomic
from dcep.errors import InputError

MAX_PRINTED_ROWS = 10_000
DIGITS = 4

_FORMULA = r"^([=+\-@\t\r])"
# An underscore inside a word is plain, and so are brackets that no address follows.
_MARKUP = re.compile(r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_TEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"→": r"$\rightarrow$", "∧": r"$\wedge$", "∨": r"$\vee$", "−": "$-$", "†": r"\dag{}"}
)

Rows = Sequence[Sequence[str]]


def printable(text: str) -> str:
    """Without line breaks, or anything else that a terminal would obey."""
    return text if text.isprintable() else "".join(sign if sign.isprintable() else " " for sign in text)


def cell(value: Any) -> str:
    """Fractions are rounded to DIGITS significant digits; whole numbers never are."""
    if isinstance(value, float):
        text = f"{value + 0:.{DIGITS}g}"
        return (f"{value:.0f}" if "e+" in text else text).replace("-", "−", value < 0)
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value).replace("-", "−")
    return (
        "–"
        if value is None
        else printable(value if isinstance(value, str) else json.dumps(value, default=str))
    )


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    return cell(value) + ("" if low is None else f" [{cell(low)}, {cell(high)}]")


def csv_text(frame: pl.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    lists = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.List)]
    defused = frame.with_columns(pl.col(lists).cast(pl.List(pl.String)).list.join(" ")).with_columns(
        pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.replace(_FORMULA, "'$1")
    )
    return defused.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv(include_header=header)


def write_csv(path: Path, frame: pl.DataFrame) -> None:
    with atomic(path) as partial:
        partial.write_bytes(csv_text(frame).encode())


def as_written(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame that was read from such a CSV file, less the apostrophes."""
    return frame.with_columns(pl.col(pl.String).str.replace(f"^'{_FORMULA[1:]}", "$1"))


def _text(rows: Rows, numeric: Sequence[bool]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(
        f"{{:{'>' if right else '<'}{width}}}" for right, width in zip(numeric, widths, strict=True)
    )
    return [layout.format(*row).rstrip() for row in rows]


def _markdown(rows: Rows, numeric: Sequence[bool]) -> list[str]:
    head, *body = ([_MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES) for text in row] for row in rows)
    rule = ["---:" if right else "---" for right in numeric]
    return [f"| {' | '.join(row)} |" for row in (head, rule, *body)]


def _latex(rows: Rows, numeric: Sequence[bool]) -> list[str]:
    lines = (" & ".join(text.translate(_TEX) for text in row) + r" \\" for row in rows)
    # The line before would take these for its own argument.
    head, *body = ("{}" + line if line.startswith(("[", "*")) else line for line in lines)
    opening = r"\begin{tabular}{" + "".join("r" if right else "l" for right in numeric) + "}"
    return [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]


_LAYOUTS: dict[str, Callable[[Rows, Sequence[bool]], list[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "latex": _latex,
}


def format_table(frame: pl.DataFrame | pl.LazyFrame, format: str = "markdown") -> str:
    """As "csv", with every digit; or rounded, as "markdown", "latex" (for booktabs) or "text"."""
    if format == "csv":
        return csv_text(frame.lazy().collect())
    if format not in _LAYOUTS:
        raise InputError(f"format: expected csv, {', '.join(_LAYOUTS)}; found {format!r}")
    frame = frame.lazy().head(MAX_PRINTED_ROWS + 1).collect()
    if frame.height > MAX_PRINTED_ROWS:
        raise InputError(f"format: only csv can have more than {MAX_PRINTED_ROWS:,} rows")
    rows = [[cell(value) for value in row] for row in (frame.columns, *frame.iter_rows())]
    return "\n".join(_LAYOUTS[format](rows, [dtype.is_numeric() for dtype in frame.dtypes])) + "\n"
