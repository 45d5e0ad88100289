"""A `Plot` in the words of `dcep plot`."""

import re
from collections.abc import Iterator
from typing import Any

from dcep.analysis.spec import Plot
from dcep.analysis.wording import text_of

_BARE = re.compile(r"(?!(?i:true|false|null|nan)$)[A-Za-z][A-Za-z0-9_./-]*")
_SINGULAR = {"labels": "label"}


def options(plot: Plot) -> list[str]:
    """What follows the archive; `shlex.join` makes it fit for a shell."""
    return [word for pair in _pairs(plot) for word in pair]


def _pairs(plot: Plot) -> Iterator[tuple[str, ...]]:
    for name, given in plot.model_dump(exclude_defaults=True, exclude={"caption"}).items():
        option = f"--{_SINGULAR.get(name, name)}"
        if isinstance(given, bool):
            yield (option if given else f"--no-{name}",)
        elif name == "log":
            yield from (("--log-of", measure) for measure in given)
        elif name == "labels":
            yield from ((option, f"{key}={text}") for key, text in given.items())
        elif isinstance(given, dict):
            yield from ((option, f"{key}={written(value)}") for key, value in given.items())
        else:
            yield from ((option, each) for each in (given if isinstance(given, list) else [given]))


def written(value: Any) -> str:
    """As in an override, where only the backslashes before a quote are doubled."""
    if isinstance(value, list):
        return ",".join(map(written, value))
    if isinstance(value, str) and not _BARE.fullmatch(value):
        return '"' + re.sub(r'(\\*)("|\Z)', lambda found: 2 * found[1] + (found[2] and '\\"'), value) + '"'
    return "null" if value is None else text_of(value)
