"""Hydra overrides, from text to values and back."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from itertools import islice, pairwise
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import FloatRange, Glob, Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException

from dcep.errors import InputError
from dcep.locations import RESULTS
from dcep.study.labels import stays_text
from dcep.study.options import options

MAX_RUNS = 1_000_000
MAX_CHARACTERS = 100_000
MAX_NESTING = 16

Axes = dict[str, list[Any]]

_KEY = re.compile(r"\+{0,2}(\w+(?:\.\w+)*)=")
_BARE = re.compile(r"(?!(?:true|false|null|inf|nan)$)[a-z][a-z0-9_./-]*", re.IGNORECASE | re.ASCII)
# Their values are seldom valid Hydra unquoted, and a shell has eaten the quotes by the time we see them.
_FREE_TEXT = (
    "query.text",
    "mobile_query.text",
    "scenario.trace",
    "workload.trace",
    "network.edges",
    "proximity.filter",
)
# What Hydra would not read as text gets a mark, until its place shows whether it is a label.
_MARK = "@word@"
_TYPED = r"[+-]?(?:[0-9.][0-9._e+-]*|inf|nan)|true|false|null"
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_WORDS = re.compile(rf"{_QUOTED.pattern}|(?<![^\s\[({{,:])({_TYPED})(?![^\s\])}},:])", re.IGNORECASE)
_FUNCTION_OF_NUMBERS = re.compile(r"(?<!choice)(?<!\\)\(")


def split_words(text: str) -> list[str]:
    """Splits one string into overrides, at spaces outside quotes and brackets."""
    *words, rest = _split(text + " ", " \t\r\n", quotes="'\"")
    if rest:
        raise InputError(f"overrides: a quote or bracket is not closed in {rest.strip()[:80]!r}")
    return [word[1:-1] if word[0] in "'\"" else word for word in words if word]


def parse_override(override: str) -> tuple[str, list[Any]]:
    """Its key, and the key's values."""
    match = _KEY.match(override)
    if not match:
        hint = " (quote a value that has spaces)" if "=" not in override else ""
        raise InputError(f"{override[:80]!r}: expected an override of the form KEY=VALUE{hint}")
    return match[1], _values(match[1], override[match.end() :])


def parse_overrides(overrides: Iterable[str]) -> Axes:
    """Each key's values. As in Hydra, a later override of a key replaces an earlier one."""
    axes: Axes = {}
    for key, values in map(parse_override, overrides):
        axes.pop(key, None)
        axes[key] = values
    return axes


def one_value_each(overrides: Iterable[str]) -> dict[str, Any]:
    axes = parse_overrides(overrides)
    for key in (key for key, values in axes.items() if len(values) > 1):
        raise InputError(f"{key}: takes one value here; for several, use `dcep sweep NAME OVERRIDE ...`")
    return {key: value for key, (value,) in axes.items()}


def as_overrides(values: Mapping[str, Any]) -> list[str]:
    """The words that `one_value_each` reads as `values`."""
    return [f"{key}={_written(value)}" for key, value in values.items()]


def run_command(values: Mapping[str, Any], name: str) -> str:
    """For a shell: simulates `values` into the results of that name."""
    return shlex.join(["dcep", "run", *as_overrides(values), "--out", str(RESULTS / name)])


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, dict):
        keys = (re.sub(r"[\\()\[\]{}:=,\s]", r"\\\g<0>", str(key)) for key in value)
        return "{" + ",".join(map("{}:{}".format, keys, map(_written, value.values()))) + "}"
    if isinstance(value, str):
        return value if _BARE.fullmatch(value) else QuotedString(value, Quote.double).with_quotes()
    return "null" if value is None else str(value).lower()


def _values(key: str, text: str) -> list[Any]:
    free_text = key in _FREE_TEXT and not text.startswith(("'", '"', "choice("))
    if free_text:
        return [value.strip() for value in _split(text, ",")]
    if len(text) > MAX_CHARACTERS or max(_depths(text), default=0) > MAX_NESTING:
        raise InputError(
            f"{key}: a value may have {MAX_CHARACTERS:,} characters and {MAX_NESTING} levels of brackets"
        )
    try:
        parsed = _parser().parse_overrides([f"key={_marked(text)}"])[0]
        values = list(islice(_sweep(key, parsed), MAX_RUNS + 1))
    except (HydraException, ArithmeticError, ValueError, TypeError) as error:
        reason = str(error).splitlines()[0].replace(_MARK, "")
        raise InputError(f"{key}: cannot read {text[:80]!r} as a Hydra value or sweep ({reason})") from None
    if not values:
        raise InputError(f"{key}: {text!r} has no values")
    return values


def _marked(text: str) -> str:
    if _FUNCTION_OF_NUMBERS.search(_QUOTED.sub("", text)):
        return text
    return _WORDS.sub(
        lambda word: _MARK + word[0] if word[1] and stays_text(word[1], None) else word[0], text
    )


@cache
def _parser() -> OverridesParser:
    parser = OverridesParser.create()
    del parser.functions.definitions["shuffle"]  # it takes no seed, so a sweep would differ at each start
    return parser


def _sweep(key: str, parsed: Override) -> Iterable[Any]:
    if not parsed.is_sweep_override():
        return [_plain(parsed.value(), key)]
    value: Any = parsed._value  # Hydra's own iterator needs its config loader to expand a glob
    if isinstance(value, Glob):
        return value.filter(options(key))
    if isinstance(value, RangeSweep) and isinstance(value.range(), FloatRange):
        # Hydra steps in binary: its range(0,0.9,0.3) ends with 0.8999999999999999.
        return FloatRange(*(Decimal(f"{bound:.15g}") for bound in (value.start, value.stop, value.step)))
    return (_plain(value, key) for value in parsed.sweep_iterator())


def _plain(value: Any, path: str | None) -> Any:
    """`path` is as for `stays_text`."""
    if isinstance(value, list):
        return [_plain(item, f"{path}.*") for item in value]
    if isinstance(value, dict):
        keys = [_plain(key, None) for key in value]
        return {key: _plain(item, f"{path}.{key}") for key, item in zip(keys, value.values(), strict=True)}
    if isinstance(value, QuotedString):
        return value.text
    if not isinstance(value, str) or _MARK not in value:
        return value
    word = value.replace(_MARK, "")
    if stays_text(word, path) or not re.fullmatch(_TYPED, word, re.IGNORECASE):
        return word
    return _parser().parse_rule(word, "element")


def _depths(text: str, quotes: str = "") -> Iterator[int]:
    """How many brackets are open after each character. A quotation counts as one, and hides others."""
    depth, quote = 0, ""
    for character in text:
        if quote:
            quote = "" if character == quote else quote
        elif character in quotes:
            quote = character
        else:
            depth = max(0, depth + (character in "([{") - (character in ")]}"))
        yield depth + bool(quote)


def _split(text: str, separators: str, quotes: str = "") -> list[str]:
    """At those outside brackets."""
    cuts = [at for at, depth in enumerate(_depths(text, quotes)) if not depth and text[at] in separators]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])]
