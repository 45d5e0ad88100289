"""From the text of a query to its pattern, and from that of a content filter to its terms."""

from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from dcep.cep.conditions import (
    EQUALITIES,
    Arithmetic,
    Attribute,
    Comparison,
    Condition,
    Constant,
    Junction,
    Term,
    attributes_in,
    conjuncts,
    walk,
)
from dcep.cep.connectives import QueryOperator
from dcep.cep.functions import Aggregate, Function
from dcep.cep.limits import MAX_ARITHMETIC, MAX_CHARACTERS, MAX_COUNT, MAX_NESTING
from dcep.cep.names import Part, misuse, own_operators, part_named
from dcep.cep.patterns import (
    Absent,
    Aggregation,
    Atom,
    Chain,
    Connective,
    ContentTerm,
    Fold,
    Labelled,
    Mistake,
    Pattern,
    Qualified,
    Repeated,
)
from dcep.cep.policies import CONSUMPTIONS, SELECTIONS
from dcep.core.readings import value_of
from dcep.core.units import MAX_SECONDS, SECOND

NEGATION_HINT = "a negation stands between two steps of a sequence, as in A -> !C -> B"

_UNITS_NS = {"ms": SECOND // 1000, "s": SECOND, "min": 60 * SECOND, "h": 3600 * SECOND}
# Those that are left out go without saying beside the others.
_TERMINALS = {
    "STREAM": "a stream name",
    "AGGREGATE": "an aggregate",
    "ATTRIBUTE": "an attribute name",
    "NAME": "a name",
    "COMPARATOR": "one of < <= > >= == !=",
    "RANGE": "'within', 'beyond'",
    "TREND": "a trend (increases or decreases)",
    "WORD": "a number or text",
    "JOINT": "'and', 'or'",
    "COUNT": "a whole number",
    "NUMBER": "a number",
    "UNIT": "a unit (ms, s, min or h)",
    "_OR": "'|'",
    "_AND": "'&'",
    "_THEN": "'->'",
    "OVERLAP": "'<>'",
    "OPERATOR": "",  # the project's own
    "_AS": "'as'",
    "_EITHER": "'or'",
    "_BOTH": "'and'",
    "WHERE": "'where'",
    "WITHIN": "'within'",
    "SELECT": "'select'",
    "SELECTION": ", ".join(f"'{name}'" for name in SELECTIONS),
    "CONSUMPTION": ", ".join(f"'{name}'" for name in CONSUMPTIONS),
    "GROUP_BY": "'group by'",
    "COMMA": "','",
    "LPAR": "'('",
    "RPAR": "')'",
    "LSQB": "'['",
    "RSQB": "']'",
    "LBRACE": "'{'",
    "RBRACE": "'}'",
    "$END": "the end",
}
_FAMILIES: dict[str, type[Part]] = {"FUNCTION": Function, "AGGREGATE": Aggregate, "OPERATOR": QueryOperator}

Clause = tuple[Token, str, Any]  # its keyword, and a field of Qualified with its value


def _at(token: Token) -> int:
    return token.start_pos or 0


def _duration_ns(number: Token, unit: Token) -> int:
    duration_ns = Fraction(number[:100]) * _UNITS_NS[unit] if len(number) <= 100 else None
    if duration_ns is None or duration_ns > MAX_SECONDS * SECOND:
        raise Mistake(f"expected a window of 0 to {MAX_SECONDS:,} s", _at(number))
    return int(duration_ns)


def _count(number: Token, hint: str = "") -> int:
    if not (number.isdigit() and 1 <= float(number) <= MAX_COUNT):
        raise Mistake(f"expected a count of 1 to {MAX_COUNT:,}{hint}", _at(number))
    return int(float(number))


def _number(token: Token) -> float:
    if isinstance(number := value_of(token), str):
        raise Mistake("expected a finite number", _at(token))
    return number


def _is_text(term: Term) -> bool:
    return isinstance(term, Constant) and isinstance(term.value, str)


def _refuse_text(sign: Token, *terms: Term) -> None:
    if any(map(_is_text, terms)):
        raise Mistake("expected == or != beside text", _at(sign))


def _arithmetic(sign: Token, *terms: Term, function: Function | None = None) -> Arithmetic:
    _refuse_text(sign, *terms)
    term = Arithmetic(function.kind if function else str(sign), terms, function)
    if sum(isinstance(part, Arithmetic) for part in walk(term)) > MAX_ARITHMETIC:
        raise Mistake(f"a term may have at most {MAX_ARITHMETIC} operations", _at(sign))
    return term


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def qualified(self, pattern: Pattern, *clauses: Clause) -> Qualified:
        given: dict[str, Any] = {}
        for keyword, name, value in clauses:
            if name in given:
                raise Mistake(f"expected one {name.removesuffix('_ns')}, and here is a second", _at(keyword))
            given[name] = value
        return Qualified(pattern, _at(clauses[0][0]), **given)

    def where(self, keyword: Token, condition: Condition) -> Clause:
        for attribute in attributes_in(condition):
            if attribute.owner is None:
                raise Mistake(f"expected an event's name and a dot, as in a.{attribute.key}", attribute.at)
        if not all(map(attributes_in, conjuncts(condition))):
            raise Mistake("expected an attribute in each part of the condition", _at(keyword))
        return keyword, "condition", condition

    def within(self, keyword: Token, number: Token, unit: Token) -> Clause:
        return keyword, "window_ns", _duration_ns(number, unit)

    def select(self, keyword: Token, policy: Token) -> Clause:
        return keyword, "selection", policy.lower()

    def consumption(self, policy: Token) -> Clause:
        return policy, "consumption", policy.lower()

    def group_by(self, keyword: Token, *keys: Token) -> Clause:
        for again in (key for at, key in enumerate(keys) if key in keys[:at]):
            raise Mistake(f"expected each attribute once, and here is {again} again", _at(again))
        return keyword, "group", tuple(map(str, keys))

    def alternatives(self, *parts: Pattern) -> Chain:
        return Chain(Connective.OR, parts)

    def sequence(self, *parts: Pattern) -> Chain:
        return Chain(Connective.THEN, parts)

    def conjunction(self, *parts: Pattern) -> Chain:
        return Chain(Connective.AND, parts)

    def overlap(self, first: Pattern, *rest: Any) -> Fold:
        operators = [
            Connective.OVERLAP if word.type == "OVERLAP" else part_named(QueryOperator, str(word))
            for word in rest[::2]
        ]
        return Fold(first, tuple(zip(operators, rest[1::2], strict=True)))

    def absent(self, sign: Token, pattern: Pattern) -> Absent:
        return Absent(pattern, _at(sign))

    def named(self, pattern: Pattern, name: Token) -> Labelled:
        return Labelled(pattern, str(name), _at(name))

    def repeated(self, pattern: Pattern, sign: Token) -> Repeated:
        return Repeated(pattern, _at(sign))

    def atom(self, stream: str, condition: Condition | None, count: Token | None) -> Atom:
        return Atom(stream, condition, _count(count) if count else 1)

    def aggregate(self, name: Token, stream: str, condition: Condition | None, *rest: Any) -> Atom:
        key, size, unit, comparator, minus, bound = rest
        function = part_named(Aggregate, str(name))  # type: ignore[type-abstract]
        if not key and not function.counts:
            raise Mistake(f"expected an attribute, as in {name}({stream}.value, 60s)", _at(name))
        aggregate = Aggregation(
            function,
            key and str(key),
            _duration_ns(size, unit) if unit else None,
            str(comparator),
            -_number(bound) if minus else _number(bound),
        )
        return Atom(stream, condition, 1 if unit else _count(size, ", or a time such as 60s"), aggregate)

    def stream(self, name: Token) -> str:
        if name in ('""', "''"):
            raise Mistake("expected a stream name", _at(name))
        return name[1:-1] if name.type == "TEXT" else str(name)

    def filter(self, condition: Condition) -> Condition:
        for attribute in attributes_in(condition):
            if attribute.owner:
                raise Mistake(f"expected a plain attribute; test {attribute} after 'where'", attribute.at)
        return condition

    def condition(self, *parts: Condition) -> Junction:
        return Junction("or", parts)

    def all_of(self, *parts: Condition) -> Junction:
        return Junction("and", parts)

    def comparison(self, left: Term, comparator: Token, right: Term) -> Comparison:
        if comparator not in EQUALITIES:
            _refuse_text(comparator, left, right)
        return Comparison(str(comparator), (left, right))

    def arithmetic(self, left: Term, sign: Token, right: Term) -> Arithmetic:
        return _arithmetic(sign, left, right)

    def call(self, name: Token, *terms: Term) -> Arithmetic:
        function = part_named(Function, str(name))  # type: ignore[type-abstract]
        if len(terms) != len(parameters := function.parameters()):
            given = f"{len(terms)} argument{'s' * (len(terms) != 1)}"
            raise Mistake(f"expected {function.kind}({', '.join(parameters)}), found {given}", _at(name))
        if any(map(_is_text, terms)):
            raise Mistake(f"expected numbers for {function.kind}, found text", _at(name))
        return _arithmetic(name, *terms, function=function)

    def signed(self, sign: Token, term: Term) -> Term:
        if isinstance(term, Constant) and not isinstance(term.value, str):
            return Constant(-term.value) if sign == "-" else term
        return _arithmetic(sign, Constant(0.0), term)

    def number(self, token: Token) -> Constant:
        return Constant(_number(token))

    def text(self, token: Token) -> Constant:
        return Constant(value_of(token[1:-1]), quoted=True)

    def attribute(self, first: Token, second: Token | None) -> Attribute:
        return Attribute(str(second or first), str(first) if second else None, _at(first))

    def content_term(self, key: Token, operator: Token, word: Token | None = None) -> ContentTerm:
        value = word and (word[1:-1] if word.type == "TEXT" else value_of(str(word)))
        return ContentTerm(str(key), operator.lower(), value)

    def content_filter(self, *parts: Any) -> tuple[tuple[ContentTerm, ...], bool]:
        joints = [joint.lower() for joint in parts[1::2]]
        for other in (joint for joint in parts[1::2] if joint.lower() != joints[0]):
            raise Mistake("a filter joins all its terms by `and`, or all by `or`", _at(other))
        return parts[::2], "or" in joints


@cache
def _parser(start: str) -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    for terminal, names in ("SELECTION", SELECTIONS), ("CONSUMPTION", CONSUMPTIONS):
        grammar += f"{terminal}: /({'|'.join(names)})\\b/i\n"
    return Lark(grammar, start=start, parser="lalr", transformer=_Builder())


def parse(text: str, start: str = "query") -> Any:
    """A Pattern; or of a `content_filter`, its terms and whether `or` joins them. Raises a Mistake."""
    _check_size(text, start.replace("_", " "))
    try:
        parser: Any = _parser(start).parse_interactive(text)
        for token in parser.iter_parse():  # a wrong name goes before whatever is wrong after it
            if token.type in _FAMILIES and (wrong := misuse(_FAMILIES[token.type], str(token))):
                if token.type == "OPERATOR":
                    expected = f"expected {_continuations(text[: _at(token)], start)}"
                    wrong = f"{wrong} ({expected})" if "OPERATOR" in parser.accepts() else expected
                raise Mistake(wrong, _at(token))
        return parser.feed_eof()
    except (UnexpectedToken, UnexpectedCharacters) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(text) if at_end else error.pos_in_stream or 0
        expected = _continuations(text[:position], start)
        negation = text[position:].startswith(("!", "¬")) and expected.startswith(_TERMINALS["STREAM"])
        raise Mistake(NEGATION_HINT if negation else f"expected {expected}", position) from None


def _check_size(text: str, what: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise Mistake(f"a {what} may have at most {MAX_CHARACTERS:,} characters; it goes on", MAX_CHARACTERS)
    depth, quote = 0, ""
    for position, character in enumerate(text):
        if quote or character in "'\"":
            quote = "" if character == quote else quote or character
            continue
        depth += (character == "(") - (character == ")")
        if depth > MAX_NESTING:
            raise Mistake(f"parentheses nest deeper than {MAX_NESTING}", position)


def _continuations(prefix: str, start: str) -> str:
    """What could follow `prefix`. An error's own list is too generous, as LALR merges states."""
    parser: Any = _parser(start).parse_interactive(prefix)
    parser.exhaust_lexer()
    accepted = parser.accepts()
    names = _TERMINALS | {"OPERATOR": ", ".join(f"'{name}'" for name in own_operators())}
    *others, last = [name for terminal, name in names.items() if name and terminal in accepted]
    return f"{', '.join(others)} or {last}" if others else last


def marked(text: str, mistake: Mistake) -> str:
    """The mistake's message, above the query with a caret."""
    message, position = mistake.args
    start = max(0, position - 60)
    line = "".join(c if c.isprintable() else " " for c in text[start : position + 30])
    return f"character {position + 1}: {message}\n  {line}\n  {' ' * (position - start)}^"
