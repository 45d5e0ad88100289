"""Scarcity and crashes, on a prompt network. Events take 64 bytes."""

from collections import Counter

import pytest

from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND
from tests.apps.continuous.stage import START, Asked, Scripted, play, prompt
from tests.support import readings


def notified(notes):
    return [(round((time_ns - START) / SECOND), ids) for time_ns, ids in notes.notified]


def activity(notes):
    return [
        (round((each.time_ns - START) / SECOND), each.operator_id, each.active)
        for each in notes.of("activations")
    ]


def test_a_deactivated_operator_resumes_from_its_state_and_takes_what_was_stored():
    notes = play(prompt(), "A -> B", readings("A@0 B@5 A@6 B@7"), faults=[("scarcity", 1, 2, 20)])
    assert activity(notes) == [(2, 2, False), (20, 2, True)]
    assert notified(notes) == [(20, (0, 1)), (20, (2, 3))] and notes.causes() == []


def test_without_deactivation_scarcity_loses_events():
    samples, faults = readings("A@0 B@5 B@25"), [("scarcity", 1, 2, 20)]
    notes = play(prompt(), "A -> B", samples, faults=faults, overrides=["activation=always_on"])
    assert notified(notes) == [(25, (0, 2))] and notes.causes() == ["out_of_memory"] and not activity(notes)


def test_the_data_store_has_a_capacity():
    samples, faults = readings("A@3 B@4 A@5 B@6 A@30 B@31"), [("scarcity", 1, 2, 20)]
    notes = play(
        prompt(),
        "A -> B",
        samples,
        buffer_ns=NEVER,
        faults=faults,
        overrides=["data_store.capacity_events=2"],
    )
    assert [ids for _, ids in notes.notified] == [(0, 1), (4, 5)] and notes.causes() == ["store_full"] * 2


def test_scarcity_that_never_ends_leaves_its_tuples_in_the_store():
    notes = play(prompt(), "A -> B", readings("A@0 B@5"), faults=[("scarcity", 1, 2, None)])
    assert notes.notified == [] and notes.causes() == ["still_partial", "still_stored"]


class SlowB(Scripted):
    """B's source, node 4, is cut off for the first 50 s of the readings."""

    def route(self, node, destination):
        return (
            None
            if node == 4 and START <= self.now < START + 50 * SECOND
            else super().route(node, destination)
        )


def overflowing(activation):
    samples = readings([(time, stream, 0) for time in range(30) for stream in "AB"])
    overrides = ["resources.memories={1:640}", f"activation={activation}", "transport.failure_s=null"]
    return play(SlowB(lambda *_: 0.001), "A & B within 0s", samples, buffer_ns=NEVER, overrides=overrides)


def test_deactivation_saves_a_buffer_that_outgrows_the_memory():
    notes = overflowing("largest_first")
    assert len(notes.notified) == 30 and notes.causes() == []
    assert activity(notes)[0] == (9, 2, False) and activity(notes)[-1][1:] == (2, True)
    assert overflowing("always_on").causes()[:20] == ["out_of_memory"] * 20  # ten of A's events fit


def test_state_that_cannot_fit_is_lost_and_the_operator_goes_on():
    samples = readings([*((time, "A", 0) for time in range(8)), (20, "A", 0), (21, "A", 0), (22, "B", 0)])
    notes = play(
        prompt(), "A -> B within 9s", samples, buffer_ns=NEVER, overrides=["resources.memories={1:320}"]
    )
    assert [ids for _, ids in notes.notified] == [(8, 10)] and "out_of_memory" in notes.causes()


@pytest.mark.parametrize(("activation", "first"), [("largest_first", 0), ("last_query_first", 1)])
def test_which_operator_gives_way(activation, first):
    """The first query's `&` fills the memory, as it waits for B. The second's block holds one reading."""
    samples = readings([(0, "C", 0), *((time, "A", 0) for time in range(1, 12))])
    overrides = ["resources.memory_bytes=640", f"activation={activation}"]
    notes = play(
        SlowB(lambda *_: 0.001),
        [Asked("A & B"), Asked("C{2}")],
        samples,
        "centralized",
        NEVER,
        overrides=overrides,
    )
    assert notes.of("activations")[0].query_id == first


def test_a_backlog_waits_in_the_store_while_the_processor_is_busy():
    samples = readings([(0, "A", 0)] * 50)
    notes = play(prompt(), "A", samples, event_s=0.1, overrides=["resources.memory_bytes=320"])
    assert [ids for _, ids in notes.notified] == [(id,) for id in range(50)] and notified(notes)[-1][0] == 5


@pytest.mark.parametrize(
    ("store", "expected", "causes"),
    [
        ("volatile", [(3, 4)], {"crashed": 1, "unmatched": 2}),
        ("persistent", [(0, 1), (3, 4)], {"unmatched": 1}),
    ],
)
def test_what_survives_the_crash_of_a_host(store, expected, causes):
    samples, faults = readings("A@0 B@5 B@6 A@30 B@31"), [("crash", 1, 3, 20)]
    notes = play(
        prompt(), "A -> B", samples, buffer_ns=NEVER, faults=faults, overrides=[f"data_store={store}"]
    )
    assert [ids for _, ids in notes.notified] == expected and Counter(notes.causes()) == causes


@pytest.mark.parametrize(("store", "first"), [("volatile", []), ("persistent", [(0, 1)])])
def test_a_source_that_crashes_reads_nothing_and_stalls_nothing(store, first):
    network = Scripted(
        lambda kind, copy: None if kind == Kind.EVENT and network.now < START + 3 * SECOND else 0.001
    )
    samples, faults = readings("A@0 B@5 A@10 B@11 A@30 B@31"), [("crash", 3, 2, 20)]
    notes = play(
        network, "A -> B", samples, buffer_ns=NEVER, faults=faults, overrides=[f"data_store={store}"]
    )
    assert [ids for _, ids in notes.notified] == [*first, (4, 5)] and notes.discarded("source_down") == [2]


def test_a_node_that_is_down_sends_nothing():
    network = prompt()
    play(network, "A", readings("A@0 A@9"), buffer_ns=NEVER, faults=[("crash", 3, 1, 8), ("crash", 3, 4, 30)])
    assert not [sent for sent in network.sent if START + SECOND < sent[0] < START + 30 * SECOND]


def test_the_slack_engine_orders_without_markers():
    def played(buffer_s):
        delays = iter([3, 0.001, 0.001])  # A is overtaken by B, and its resends are lost
        network = Scripted(lambda kind, copy: 0.001 if kind != Kind.EVENT else None if copy else next(delays))
        notes = play(
            network, "A -> B", readings("A@0 B@1"), "centralized", buffer_s * SECOND, overrides=["cep=slack"]
        )
        assert Kind.MARKER not in {kind for _, kind, _ in network.sent}
        return notified(notes), notes.causes().count("late")

    assert played(0) == ([], 1) and played(2) == ([(3, (0, 1))], 0)
