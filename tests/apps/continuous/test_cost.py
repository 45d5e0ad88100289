"""Processing, queues and shedding, against times and counts worked out by hand."""

import random

import numpy as np
import pytest

from dcep.core.units import NEVER, SECOND
from tests.apps.continuous.stage import START, Scripted, play, prompt
from tests.support import readings

HERE = dict.fromkeys("ABC", 0)  # all sources are on the sink


def times_s(notes):
    return [(time_ns - START) / SECOND for time_ns, _ in notes.notified]


def test_one_processor_serves_all_operators_in_order_of_arrival():
    # A's leaf 0-1 s, B's leaf 1-2 s, and then | takes each for 3 s.
    notes = play(prompt(), "A | B", readings("A@0 B@0.5"), sources=HERE, event_s=1, event_s_by_kind={"or": 3})
    assert times_s(notes) == [5, 8]
    assert [event.spent for event in notes.events[0]] == [
        (0, SECOND, 4 * SECOND),
        (0, 3.5 * SECOND, 4 * SECOND),
    ]


def test_a_faster_node_takes_less_time():
    notes = play(prompt(), "A", readings("A@0"), event_s=1, speeds={"3": 4})
    assert times_s(notes) == [0.251]


def test_the_mean_wait_is_that_of_an_m_d_1_queue():
    chance, load = random.Random(1), 0.6
    arrivals = np.cumsum([chance.expovariate(10) for _ in range(40_000)])
    notes = play(
        prompt(), "A", readings([(time, "A", 0) for time in arrivals]), sources=HERE, event_s=load / 10
    )
    waits_s = [event.spent.queueing_ns / SECOND for event in notes.events[0]]
    assert np.mean(waits_s) == pytest.approx(load / (2 * (1 - load)) * load / 10, rel=0.05)


def test_the_wait_for_a_slower_input_is_buffering():
    delays = iter([3, 0.5])
    network = Scripted(lambda kind, copy: 0 if kind.name != "EVENT" else None if copy else next(delays))
    notes = play(network, "A -> B", readings("A@0 B@1"), "centralized", NEVER)
    assert (times_s(notes), notes.events[0][0].spent) == ([3], (1.5 * SECOND, 0, 0))


@pytest.mark.parametrize(("shedding", "kept"), [("oldest", [0, 3, 4]), ("newest", [0, 1, 2])])
def test_a_full_queue_sheds(shedding, kept):
    burst = readings("A@0 A@0.1 A@0.2 A@0.3 A@0.4")
    notes = play(prompt(), "A", burst, sources=HERE, event_s=1, queue_events=2, shedding=shedding)
    assert notes.notified == [(START + turn * SECOND, (id,)) for turn, id in enumerate(kept, start=1)]
    assert sorted(notes.discarded("shed_queue") + kept) == list(range(5))


def test_random_shedding_spares_no_place_in_the_queue():
    bursts = readings([(10 * (id // 4) + id % 4 / 10, "A", 0) for id in range(3600)])
    notes = play(prompt(), "A", bursts, sources=HERE, event_s=1, queue_events=2, shedding="random")
    assert np.bincount(np.array(notes.discarded("shed_queue")) % 4) == pytest.approx(
        [0, 300, 300, 300], abs=45
    )


def test_least_likely_learns_which_input_seldom_matches():
    # There is time for one of each three; A's never pass.
    rows = readings([(time + at / 10, stream, 0) for time in range(200) for at, stream in enumerate("BAA")])

    def delivered(shedding):
        costs = {"event_s_by_kind": {"leaf": 0.9}, "queue_events": 1, "shedding": shedding}
        return len(play(prompt(), "A[value > 1] | B", rows, sources=HERE, **costs).notified)

    assert delivered("least_likely") >= 195
    assert delivered("oldest") < 50


@pytest.mark.parametrize(("shedding", "partner"), [("oldest", 2), ("newest", 0)])
def test_partial_matches_are_bounded(shedding, partner):
    notes = play(prompt(), "A -> B", readings("A@0 A@1 A@2 B@3"), partial_events=1, shedding=shedding)
    assert [ids for _, ids in notes.notified] == [(partner, 3)]
    assert len(notes.discarded("shed_partial")) == 2


@pytest.mark.parametrize(("shedding", "kept"), [("oldest", [(2,), (3,)]), ("newest", [(0,), (1,)])])
def test_the_tuple_buffer_is_bounded(shedding, kept):
    network = Scripted(
        lambda kind, copy: 50 if kind.name == "MARKER" else 0.001
    )  # so B's silence is not known
    notes = play(
        network,
        "A | B",
        readings("A@0 A@1 A@2 A@3"),
        "heuristic",
        NEVER,
        overrides=["transport.failure_s=null"],
        buffer_events=2,
        shedding=shedding,
    )
    assert [ids for _, ids in notes.notified] == kept
    assert len(notes.discarded("shed_buffer")) == 2
