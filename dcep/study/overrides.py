"""Hydra overrides, from text to values and back."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice, pairwise
from typing import Any

from antlr4 import CommonTokenStream, InputStream
from hydra.core.override_parser.overrides_parser import create_functions
from hydra.core.override_parser.overrides_visitor import HydraErrorListener, HydraOverrideVisitor
from hydra.core.override_parser.types import FloatRange, Glob, Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException
from hydra.grammar.gen.OverrideLexer import OverrideLexer
from hydra.grammar.gen.OverrideParser import OverrideParser

from dcep.errors import InputError
from dcep.locations import RESULTS
from dcep.study.options import options
from dcep.study.yaml_files import stays_text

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
_FUNCTIONS = create_functions()
del _FUNCTIONS.definitions["shuffle"]  # it takes no seed, so a sweep would differ at each start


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


def checked_key(key: object) -> str:
    if not (match := isinstance(key, str) and _KEY.fullmatch(f"{key}=")):
        raise InputError(f"{key!r:.80}: expected a key, such as scenario.nodes")
    return match[1]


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
    return [as_override(key, [value]) for key, value in values.items()]


def as_override(key: str, values: Sequence[Any]) -> str:
    """The word that `parse_override` reads as these values."""
    if isinstance(values, range):
        return f"{key}=range({values.start},{values.stop},{values.step})"
    texts = list(map(_written, values))
    if key in _FREE_TEXT and len(values) > 1 and texts[0] == values[0]:
        texts[0] = f'"{texts[0]}"'  # or the quotes of the others would be taken for text
    return f"{key}={','.join(texts)}"


def run_command(values: Mapping[str, Any], name: str) -> str:
    """For a shell: simulates `values` into the results of that name."""
    return shlex.join(["dcep", "run", *as_overrides(values), "--out", str(RESULTS / name)])


def repeating_command(id: str, values: Mapping[str, Any]) -> str:
    return run_command(values, f"run-{id}")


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
    free_text = key in _FREE_TEXT and not f"{text},".startswith(("'", '"', "choice(", "null,"))
    if free_text:
        return [value.strip() for value in _split(text, ",")]
    if len(text) > MAX_CHARACTERS or max(_depths(text), default=0) > MAX_NESTING:
        raise InputError(
            f"{key}: a value may have {MAX_CHARACTERS:,} characters and {MAX_NESTING} levels of brackets"
        )
    try:
        values = list(islice(_sweep(key, _Reader(key).read(text)), MAX_RUNS + 1))
    except (HydraException, ArithmeticError, ValueError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{key}: cannot read {text[:80]!r} as a Hydra value or sweep ({reason})") from None
    if not values:
        raise InputError(f"{key}: {text!r} has no values")
    return values


class _Reader(HydraOverrideVisitor):
    """Hydra's own reading of a value, except that a label keeps the text that was written."""

    def __init__(self, key: str) -> None:
        super().__init__(_FUNCTIONS)
        self._key = key

    def read(self, text: str) -> Override:
        lexer = OverrideLexer(InputStream(f"key={text}"))
        parser: Any = OverrideParser(CommonTokenStream(lexer))
        for stage in lexer, parser:
            stage.removeErrorListeners()
            stage.addErrorListener(HydraErrorListener())
        return self.visitOverride(parser.override())

    def visitPrimitive(self, ctx: Any) -> Any:
        path = ""
        for outer in _enclosing(ctx):
            if isinstance(outer, OverrideParser.ListContainerContext):
                path = f".*{path}"
            elif isinstance(outer, OverrideParser.DictKeyValuePairContext):
                path = f".{self.visitDictKey(outer.getChild(0))}{path}"
            elif isinstance(outer, OverrideParser.FunctionContext) and outer.start.text != "choice":
                return super().visitPrimitive(ctx)  # such as range(), which needs numbers
        return _label_or(super().visitPrimitive(ctx), ctx, self._key + path)

    def visitDictKey(self, ctx: Any) -> Any:
        return _label_or(super().visitDictKey(ctx), ctx, None)


def _enclosing(ctx: Any) -> Iterator[Any]:
    while ctx := ctx.parentCtx:
        yield ctx


def _label_or(value: Any, ctx: Any, path: str | None) -> Any:
    word = ctx.getText().strip()
    return word if not isinstance(value, str | QuotedString) and stays_text(word, path) else value


def _sweep(key: str, parsed: Override) -> Iterable[Any]:
    if not parsed.is_sweep_override():
        return [_unquoted(parsed.value())]
    value: Any = parsed._value  # Hydra's own iterator needs its config loader to expand a glob
    if isinstance(value, Glob):
        return value.filter(options(key))
    if isinstance(value, RangeSweep) and isinstance(value.range(), FloatRange):
        # Hydra steps in binary: its range(0,0.9,0.3) ends with 0.8999999999999999.
        return FloatRange(*(Decimal(f"{bound:.15g}") for bound in (value.start, value.stop, value.step)))
    return map(_unquoted, parsed.sweep_iterator())


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unquoted, value))
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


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
