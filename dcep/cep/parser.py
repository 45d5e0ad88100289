"""Query text to pattern."""

import math
from fractions import Fraction
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from dcep.cep.patterns import Atom, Chain, Comparison, Condition, Connective, Junction, Pattern, Within
from dcep.errors import InputError
from dcep.units import MAX_SECONDS, SECOND

MAX_CHARACTERS = 4_000
MAX_NESTING = 32
MAX_COUNT = 1_000_000

_UNITS_NS = {"ms": SECOND // 1000, "s": SECOND, "min": 60 * SECOND, "h": 3600 * SECOND}
_TERMINALS = {
    "STREAM": "a stream name",
    "ATTRIBUTE": "an attribute name",
    "COMPARATOR": "one of < <= > >= == !=",
    "COUNT": "a whole number",
    "NUMBER": "a number",
    "UNIT": "a unit (ms, s, min or h)",
    "_OR": "'|'",
    "_AND": "'&'",
    "_THEN": "'->'",
    "_WITHIN": "'within'",
    "_EITHER": "'or'",
    "_BOTH": "'and'",
    "LPAR": "'('",
    "RPAR": "')'",
    "LSQB": "'['",
    "RSQB": "']'",
    "LBRACE": "'{'",
    "RBRACE": "'}'",
    "$END": "the end",
}


class _Fault(Exception):
    """A message and the position that it is about."""


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def within(self, pattern: Pattern, number: Token, unit: Token) -> Within:
        window_ns = Fraction(number) * _UNITS_NS[unit]
        if not 0 <= window_ns <= MAX_SECONDS * SECOND:
            raise _Fault(f"expected a window of 0 to {MAX_SECONDS:,} s", number.start_pos)
        return Within(pattern, int(window_ns))

    def alternatives(self, *parts: Pattern) -> Chain:
        return Chain(Connective.OR, parts)

    def sequence(self, *parts: Pattern) -> Chain:
        return Chain(Connective.THEN, parts)

    def conjunction(self, *parts: Pattern) -> Chain:
        return Chain(Connective.AND, parts)

    def atom(self, stream: Token, condition: Condition | None, count: Token | None) -> Atom:
        if count and not 1 <= int(count) <= MAX_COUNT:
            raise _Fault(f"expected a count of 1 to {MAX_COUNT:,}", count.start_pos)
        return Atom(str(stream), condition, int(count or 1))

    def condition(self, *parts: Condition) -> Junction:
        return Junction("or", parts)

    def all_of(self, *parts: Condition) -> Junction:
        return Junction("and", parts)

    def comparison(self, attribute: Token, comparator: Token, number: Token) -> Comparison:
        if not math.isfinite(float(number)):
            raise _Fault("expected a finite number", number.start_pos)
        return Comparison(str(attribute), str(comparator), float(number))


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, start="query", parser="lalr", transformer=_Builder())


def parse(text: str) -> Pattern:
    try:
        _check_size(text)
        pattern: Any = _parser().parse(text)
    except _Fault as fault:
        message, position = fault.args
    except (UnexpectedToken, UnexpectedCharacters) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(text) if at_end else error.pos_in_stream
        message = f"expected {_continuations(text[:position])}"
    else:
        return pattern  # type: ignore[no-any-return]
    raise InputError(f"{message} at character {position + 1}\n{_excerpt(text, position)}")


def _check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise _Fault(f"a query may have at most {MAX_CHARACTERS:,} characters; it goes on", MAX_CHARACTERS)
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth > MAX_NESTING:
            raise _Fault(f"parentheses nest deeper than {MAX_NESTING}", position)


def _continuations(prefix: str) -> str:
    """What could follow `prefix`. An error's own list is too generous, as LALR merges states."""
    parser: Any = _parser().parse_interactive(prefix)
    parser.exhaust_lexer()
    accepted = parser.accepts()
    *others, last = [name for terminal, name in _TERMINALS.items() if terminal in accepted]
    return f"{', '.join(others)} or {last}" if others else last


def _excerpt(text: str, position: int) -> str:
    start = max(0, position - 60)
    line = "".join(c if c.isprintable() else " " for c in text[start : position + 30])
    return f"  {line}\n  {' ' * (position - start)}^"
