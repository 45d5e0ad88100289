"""From a query to operators, and what they ask of readings."""

import pytest

from dcep.cep.needs import QueryDemand
from dcep.cep.splitting import compile_query
from dcep.core.readings import Need


def signature(text):
    return compile_query(text)[-1].signature


def test_children_come_first_and_know_their_place():
    tree = compile_query("(A | B) -> C{2}")
    assert [(o.kind, o.children, o.parent, o.side, o.level, o.subtree, o.stateless) for o in tree] == [
        ("leaf", (), 2, 0, 1, range(0, 1), True),
        ("leaf", (), 2, 1, 1, range(1, 2), True),
        ("or", (0, 1), 4, 0, 2, range(0, 3), True),
        ("leaf", (), 4, 1, 1, range(3, 4), False),
        ("then", (2, 3), None, 0, 3, range(0, 5), False),
    ]


def test_each_part_of_a_condition_is_tested_as_low_as_it_can_be():
    tree = compile_query("A as a -> B as b -> C as c where a.id == b.id and c.x > 1 and a.x < c.x")
    assert list(map(str, tree)) == [
        "A as a",
        "B as b",
        "#0 -> #1 where a.id == b.id",
        "C[x > 1] as c",
        "#2 -> #3 where a.x < c.x",
    ]
    assert tree[-1].inputs[0].names == {"a"}  # nothing above asks for b


def test_policies_hold_only_where_they_mean_something():
    tree = compile_query("(A | count(B, 3) > 1) & C select last reuse")
    assert [operator.rules[1:3] for operator in tree] == [
        ("first", "consume"),
        ("first", "reuse"),
        ("first", "consume"),
        ("first", "consume"),
        ("last", "reuse"),
    ]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("A as a where a.x > 1", "A[x > 1]", True),
        ("A | B within 1s", "A | B within 2s", True),
        ("A & B within 1s", "A & B within 2s", False),
        ("A -> B", "B -> A", False),
        ("A -> B", "A -> B reuse", False),
        ("A -> C -> B", "A -> !C -> B", False),
    ],
)
def test_only_operators_that_do_the_same_share_a_signature(one, other, same):
    assert (signature(one) == signature(other)) is same


def test_a_demand_says_how_each_attribute_is_used():
    demand = QueryDemand(
        [compile_query("B[kind == 'red' or id != 0]"), compile_query("A as a & C as c where a.id == c.n + 1")]
    )
    assert demand.streams == ["A", "B", "C"]
    assert demand.needs == [
        Need("B", "kind", constant="red", quoted=True),
        Need("B", "id", constant=0),
        Need("A", "id", ordered=True),
        Need("C", "n", ordered=True),
    ]
    assert [need.numeric for need in demand.needs] == [False, True, True, True]


def test_an_overlap_needs_no_location_of_what_is_negated():
    needs = QueryDemand([compile_query("(A -> !C -> B) <> D")]).needs
    assert {need.stream for need in needs} == {"A", "B", "D"} and all(need.located for need in needs)
