"""The one error that users are meant to see, and warnings."""

import sys
from collections.abc import Sequence

MAX_WARNINGS = 20


class InputError(Exception):
    """Bad input. The message names the file and line, or the key, and is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """In Jupyter too."""
        return [f"InputError: {self}"]


class PartError(InputError):
    """A part's code raised, answered wrongly or cannot be loaded. That fails only the runs that use it."""


def is_of_a_part(error: BaseException | None) -> bool:
    """Also if it was worded anew on its way, as with the key that names the part."""
    return isinstance(error, PartError) or bool(error and is_of_a_part(error.__cause__ or error.__context__))


def first_warnings(warnings: Sequence[str]) -> list[str]:
    rest = [f"and {len(warnings) - MAX_WARNINGS:,} more"] if len(warnings) > MAX_WARNINGS else []
    return [*warnings[:MAX_WARNINGS], *rest]


def warn(warnings: Sequence[str]) -> None:
    for warning in first_warnings(warnings):
        print(f"warning: {warning}", file=sys.stderr)
