"""Operators that run on several nodes. Node 0's neighbours are 1 and 2, and 1's are 0, 3 and 4."""

from collections import Counter

import pytest

from dcep.core.records import Kind
from dcep.core.units import NEVER
from tests.apps.continuous.stage import START_NS, Asked, Cut, play, prompt
from tests.support import readings

pytestmark = pytest.mark.slow

THREE = "A & B -> C within 5s"


def hosts(notes):
    found = {}
    for record in notes.of("hosts"):
        found.setdefault(record.operator_id, []).append(record.node)
    return [sorted(found[id]) for id in sorted(found)]


def test_one_hop_neighbors_replicates_all_but_the_leaves():
    notes = play(prompt(), [Asked(THREE, sink=1)], readings("A@0 B@0 C@1"), "one_hop_neighbors", NEVER)
    assert hosts(notes) == [[3], [4], [0, 3, 4], [2], [0, 3, 4]]  # A, B, &, C, ->
    assert sorted(record.replica for record in notes.of("hosts")) == [0, 0, 0, 0, 0, 1, 1, 2, 2]
    assert [ids for _, ids in notes.notified] == [(0, 1, 2)] * 3
    assert Counter(notes.causes()) == {"replicated": 3 * 2}


def test_without_merging_duplicates_multiply():
    query = Asked("(A & B) & (A & C) within 5s", sink=1)
    counts = [
        len(play(prompt(), [query], readings("A@0 B@0 C@0"), "one_hop_neighbors", overrides=[each]).notified)
        for each in ("dispatcher=first_copy", "dispatcher=every_copy")
    ]
    assert counts == [3, 3 * 3]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("A & A", [[3], [3], [3]]),  # all here
        ("A & B", [[3], [4], [0]]),  # here and in one remote area
        ("(B & B) -> A", [[4], [4], [4], [3], [0]]),
        ("(B & C) -> A", [[4], [2], [5, 6, 9], [3], [5, 6, 9]]),  # in two
    ],
)
def test_remote_areas(query, expected):
    assert hosts(play(prompt(), query, readings("A@0"), "remote_areas")) == expected


def test_an_area_is_placed_by_its_leader():
    areas = ["placement.areas=[[B,C]]"]
    notes = play(
        prompt(), "B & C", readings("B@0 C@0"), "remote_areas", sources={"B": 7, "C": 8}, overrides=areas
    )
    assert hosts(notes) == [[7], [8], [7]] and len(notes.notified) == 1


def test_remote_areas_without_ferries():
    def played(*more):
        return play(
            prompt(), "B & C", readings("B@0 C@0"), "remote_areas", overrides=["placement.ferries=[]", *more]
        )

    assert hosts(played()) == [[4], [2], [0]]
    failed = played("placement.without_ferries=fail")
    assert (
        not failed.of("hosts")
        and ["no ferries" in each.reason for each in failed.of("unplaced")] == [True] * 3
    )


@pytest.mark.parametrize(("retries", "expected"), [(True, [[3], [7], [3]]), (False, [[3], [7], [0]])])
def test_remote_areas_waits_for_a_route_before_it_assumes_a_partition(retries, expected):
    network, asked = Cut(lambda kind, copy: 0.001, [(7, -30, -10)]), [Asked("A & D", subscribed_s=-20)]
    more = {"sources": {"A": 3, "D": 7}, "start_ns": START_NS, "overrides": [f"placement.retries={retries}"]}
    assert hosts(play(network, asked, readings("A@0 D@0"), "remote_areas", **more)) == expected


def test_a_restarted_replica_is_silent_until_it_has_paid_for_a_siblings_state():
    network, crash = prompt(), [("crash", 1, 2, 3)]
    rows = readings("A@0 B@5 A@6 B@7")  # with an empty state, it would not know of A@0
    notes = play(network, "A -> B", rows, "one_hop_neighbors", NEVER, faults=crash)
    assert Counter(ids for _, ids in notes.notified) == {(0, 1): 2, (2, 3): 2}
    assert any(kind == Kind.MIGRATION for _, kind, _ in network.sent)


def test_one_replica_is_enough():
    samples, faults = readings("A@0 B@0 C@1 A@10 B@10 C@11"), [("crash", 5, 5, None), ("crash", 9, 5, None)]
    notes = play(prompt(), "A & (B -> C) within 5s", samples, "remote_areas", NEVER, faults=faults)
    assert Counter(ids for _, ids in notes.notified) == {(0, 1, 2): 3, (3, 4, 5): 1}


@pytest.mark.parametrize(
    ("splitting", "expected"),
    [("operators", [[3], [4], [1], [2], [0]]), ("leaves", [[3], [4], [0], [2], [0]]), ("whole", [[0]] * 5)],
)
@pytest.mark.parametrize("placement", ["topology_tree", "heuristic"])
def test_splitting(placement, splitting, expected):
    notes = play(
        prompt(), THREE, readings("A@0 B@0 C@1"), placement, NEVER, overrides=[f"splitting={splitting}"]
    )
    assert hosts(notes) == expected and len(notes.notified) == 1


def test_replicas_of_one_part_keep_to_themselves():
    notes = play(
        prompt(), THREE, readings("A@0 B@0 C@1"), "one_hop_neighbors", NEVER, overrides=["splitting=leaves"]
    )
    assert len(notes.notified) == 2 and notes.causes() == []
