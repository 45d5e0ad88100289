import pytest
from hypothesis import given, settings, strategies as st

from dcep.cep.splitting import compile_query
from dcep.core.units import SECOND
from dcep.errors import InputError


def shape(text):
    tree = compile_query(text)

    def show(operator):
        parts = [show(tree[child]) for child in operator.children]
        steps = [input.role.format(part) for input, part in zip(operator.inputs, parts, strict=False)]
        return f"({f' {operator.action} '.join(steps)})" if parts else str(operator.action)

    return show(tree[-1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A | B -> C & D", "(A | (B -> (C & D)))"),
        ("A ∧ B → C ∨ D", "(((A & B) -> C) | D)"),
        ("A -> B -> C -> D", "(((A -> B) -> C) -> D)"),
        ("A & B & C & D", "((A & B) & (C & D))"),
        ("A | B | C | D | E", "(((A | B) | C) | (D | E))"),
        ("(A | B | C | D) | (E | F)", "(((A | B) | (C | D)) | (E | F))"),
        ("A->B", "(A -> B)"),
        ("A <> B <> C & D", "(((A <> B) <> C) & D)"),
        ("A -> B -> !C -> D+ -> E -> F", "(((A -> B) -> !C -> D+ -> E) -> F)"),
        ("A -> !(B & C) -> D", "(A -> !(B & C) -> D)"),
        ("A as a -> B as b WHERE a.x > 1 AND b.y < -2", "(A[x > 1] -> B[y < -2])"),
        ("count & AVG(max.sum, 1min) > -3", "(count & avg(max.sum, 60s) > -3)"),
        ("'room 1'[kind == 'a b']", '"room 1"[kind == "a b"]'),
        ("A[a - b * 2 > abs(c)]", "A[a - (b * 2) > abs(c)]"),
        ("orange & within_reach", "(orange & within_reach)"),
        ("A [ value>=-1.5e1 ] { 20 }", "A[value >= -15]{20}"),
        ("A[value < 1 or value > 2 and value != 3]", "A[value < 1 or (value > 2 and value != 3)]"),
    ],
)
def test_precedence_and_splitting(text, expected):
    assert shape(text) == expected


@pytest.mark.parametrize(
    ("window", "seconds"), [("60s", 60), ("1.1 s", 1.1), ("250ms", 0.25), ("2min", 120), ("1h", 3600)]
)
def test_a_window_holds_at_every_operator(window, seconds):
    assert {operator.rules.window_ns for operator in compile_query(f"A & B -> C within {window}")} == {
        round(seconds * SECOND)
    }


def test_an_inner_window_can_only_narrow():
    tree = compile_query("(A within 1s) -> (B within 9s) within 5s")
    assert [operator.rules.window_ns // SECOND for operator in tree] == [1, 5, 5]


@pytest.mark.parametrize(
    ("text", "position", "expected"),
    [
        ("", 0, "a stream name"),
        ("A &", 3, "a stream name"),
        ("A & & B", 4, "a stream name"),
        ("A B", 2, "'within'"),
        ("(A | B", 6, "')'"),
        ("A[value > ]", 10, "a number"),
        ("A[value = 3]", 8, "one of <"),
        ("A within 5", 10, "a unit"),
        ("A within -5s", 9, "a number"),
        ("A{0}", 2, "a count of 1"),
        ("A[value > 1e999]", 10, "a finite number"),
        ("A within 1e9h", 9, "a window of 0"),
        ("A within 1s within 2s", 12, "here is a second"),
        ("A select all", 9, "'each', 'first', 'last'"),
        ("!A -> B", 0, "between two steps"),
        ("A -> !B", 5, "between two steps"),
        ("A & !B", 4, "between two steps"),
        ("A+ -> B+", 7, "a plain step between"),
        ("avg(A, 5s) > 1", 0, "avg(A.value, 60s)"),
        ("avg(A.value, 1.5) > 1", 13, "or a time such as"),
        ("A as a -> B as a", 15, "is taken"),
        ("A as a -> B as b where a.id == c.id", 31, "no event here is named c"),
        ("A as a where id == 1", 13, "as in a.id"),
        ("A[b.id == 1]", 2, "after 'where'"),
        ("A[kind > 'hot']", 7, "== or != beside text"),
        ("A -> !C as c -> B -> D as d where c.id == d.id", 34, "a negated event"),
        ("A[__import__('os').system('true') > 0]", 12, "one of <"),
        ("A group by", 10, "an attribute name"),
        ("A group id", 2, "did you mean group by?"),
        ("A group by x, x", 14, "each attribute once"),
        ("A group by x group by y", 13, "here is a second"),
        ("A -> (B+ group by x) -> C", 9, "the groups of its sequence"),
        ("A ; B", 2, "'&'"),
        ("(" * 33 + "A" + ")" * 33, 32, "nest deeper"),
    ],
)
def test_a_fault_is_marked(text, position, expected):
    with pytest.raises(InputError) as error:
        compile_query(text)
    message, _, caret = str(error.value).splitlines()
    assert expected in message
    assert caret == " " * (2 + position) + "^"


@pytest.mark.parametrize(
    ("text", "limit"), [(" -> ".join("A" * 65), "64 levels"), ("A | " * 2500 + "A", "10,000 char")]
)
def test_limits(text, limit):
    with pytest.raises(InputError, match=limit):
        compile_query(text)


@pytest.mark.slow
@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(
            [
                *"AB()[]{}&|<>=.-!1 \n∧٣",
                "->",
                "within",
                "value",
                "or",
                "5s",
                "1e9",
                *"+,' ",
                " as ",
                " where ",
                "avg",
                " reuse",
            ]
        ),
        max_size=12,
    )
)
def test_any_text_compiles_or_gets_our_own_error(pieces):
    try:
        assert compile_query("".join(pieces))[-1].parent is None
    except InputError as error:
        assert str(error).endswith("^")
