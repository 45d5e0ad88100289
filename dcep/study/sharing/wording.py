"""Counts, values and lists of them, in a sentence."""

from collections.abc import Sequence
from typing import Any


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def text_of(value: Any) -> str:
    """With all its digits: two configs may differ in the last."""
    if isinstance(value, bool):
        return str(value).lower()
    return "–" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")


def listing(values: Sequence[Any], most: int = 6) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(text_of(value) for value in values[:most]) + rest
