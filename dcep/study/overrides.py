"""Hydra overrides, parsed into the axes of a grid."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString
from hydra.errors import HydraException

from dcep.errors import InputError
from dcep.locations import CONFIG

MAX_RUNS = 1_000_000
MAX_CHARACTERS = 100_000
MAX_NESTING = 16

Axes = dict[str, list[Any]]

_KEY = re.compile(r"\+{0,2}(\w+(?:\.\w+)*)=")
# Their values are seldom valid Hydra unquoted, and a shell has eaten the quotes by the time we see them.
_FREE_TEXT = ("query.text", "scenario.trace", "workload.trace", "network.edges")
# Node labels are text, but Hydra would read 1_0 as 10, and 1.10 as 1.1.
_LABELS = re.compile(r"scenario\.(sink=|sources[.=]|nodes=\[)|workload\.streams")
_NOT_AS_WRITTEN = re.compile(
    r"(?i)(?<![^\s\[{,:])([+-]?[0-9]*[._e][0-9._e+-]+|true|false|inf|nan)(?![^\s\]},])"
)


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIG / group).glob("[!_.]*.yaml"))


def split_words(text: str) -> list[str]:
    """Splits one string into overrides, at spaces outside quotes and brackets."""
    words, word, quote, depth = [], "", "", 0
    for character in text + " ":
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"":
            quote = character
        elif character.isspace() and depth <= 0:
            words.append(word)
            word, depth = "", 0
            continue
        else:
            depth += (character in "([{") - (character in ")]}")
        word += character
    if word:
        raise InputError(f"overrides: a quote or bracket is not closed in {word.strip()[:80]!r}")
    return [word[1:-1] if word[0] in "'\"" else word for word in words if word]


def parse_overrides(overrides: Iterable[str]) -> Axes:
    """Each key's values. As in Hydra, a later override of a key replaces an earlier one."""
    axes: Axes = {}
    for override in overrides:
        match = _KEY.match(override)
        if not match:
            hint = " (quote a value that has spaces)" if "=" not in override else ""
            raise InputError(f"{override[:80]!r}: expected an override of the form KEY=VALUE{hint}")
        key, text = match[1], override[match.end() :]
        axes.pop(key, None)
        axes[key] = _values(key, text)
    return axes


def one_value_each(overrides: Iterable[str]) -> dict[str, Any]:
    axes = parse_overrides(overrides)
    for key in (key for key, values in axes.items() if len(values) > 1):
        raise InputError(f"{key}: takes one value here; for several, use `dcep sweep NAME OVERRIDE ...`")
    return {key: value for key, (value,) in axes.items()}


def _values(key: str, text: str) -> list[Any]:
    free_text = key in _FREE_TEXT and not text.startswith(("'", '"', "choice("))
    if free_text:
        return list(_split_at_commas(text))
    if len(text) > MAX_CHARACTERS or _nesting(text) > MAX_NESTING:
        raise InputError(
            f"{key}: a value may have {MAX_CHARACTERS:,} characters and {MAX_NESTING} levels of brackets"
        )
    if _LABELS.match(f"{key}={text}") and not set(text) & set("'\"("):
        text = _NOT_AS_WRITTEN.sub(r"'\g<0>'", text)
    try:
        parsed = OverridesParser.create().parse_overrides([f"{key}={text}"])[0]
        values = list(islice(_sweep(key, parsed), MAX_RUNS + 1))
    except (HydraException, ValueError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{key}: cannot read {text[:80]!r} as a Hydra value or sweep ({reason})") from None
    if not values:
        raise InputError(f"{key}: {text!r} has no values")
    return values


def _sweep(key: str, parsed: Override) -> Iterable[Any]:
    if not parsed.is_sweep_override():
        return [parsed.value()]
    value: Any = parsed._value  # Hydra's own iterator needs its config loader to expand a glob
    return value.filter(options(key)) if isinstance(value, Glob) else map(_plain, parsed.sweep_iterator())


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _nesting(text: str) -> int:
    depth = deepest = 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        deepest = max(deepest, depth)
    return deepest


def _split_at_commas(text: str) -> Iterable[str]:
    """At those outside brackets."""
    start = depth = 0
    for index, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            yield text[start:index].strip()
            start = index + 1
    yield text[start:].strip()
