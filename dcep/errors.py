"""The one error that users are meant to see, and warnings."""

import sys
from collections.abc import Sequence

MAX_WARNINGS = 20


class InputError(Exception):
    """Bad input. The message names the file and line, or the key, and is shown without a traceback."""


def warn(warnings: Sequence[str]) -> None:
    rest = [f"and {len(warnings) - MAX_WARNINGS:,} more"] if len(warnings) > MAX_WARNINGS else []
    for warning in (*warnings[:MAX_WARNINGS], *rest):
        print(f"warning: {warning}", file=sys.stderr)
