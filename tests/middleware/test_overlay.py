"""The middleware over a network that is scripted, or as hostile as the invariant allows."""

import heapq
import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query, streams
from dcep.middleware.messages import KIND_BITS, Kind
from dcep.middleware.overlay import Overlay
from dcep.middleware.records import Discard, Hosting
from dcep.network.base import HOP, NOBODY, Network
from dcep.units import NEVER, SECOND
from tests.support import PLACEMENTS, config, readings, samples, shapes, text_of, windows

START = 1000 * SECOND


class Scripted(Network):
    """`delay(kind, copy)` gives a datagram's seconds under way, or None to lose it. Nodes form a heap."""

    log_due = False

    def __init__(self, delay):
        self.delay, self.now, self.arrivals, self.sent = delay, 0, [], []

    def send(self, message_id, origin, destination, size, tag=0):
        kind, copy = Kind(tag % 2**KIND_BITS), tag >> KIND_BITS
        self.sent.append((self.now, kind, copy))
        if self.route(origin, destination) is None:
            return False
        if (delay := self.delay(kind, copy)) is not None:
            heapq.heappush(self.arrivals, (self.now + round(delay * SECOND), message_id))
        return True

    def advance(self, until_ns):
        self.now, id = (
            heapq.heappop(self.arrivals)
            if self.arrivals and self.arrivals[0][0] <= until_ns
            else (until_ns, NOBODY)
        )
        return self.now, id

    def route(self, node, destination):
        if node == destination:
            return []
        if node > destination:
            return [(node - 1) // 2, *Scripted.route(self, (node - 1) // 2, destination)]
        return [*Scripted.route(self, node, (destination - 1) // 2), destination]

    def take_hops(self):
        return np.empty(0, HOP)

    def finish(self):
        pass


class Notes:
    def __init__(self):
        self.records, self.notified = [], []

    def record(self, record):
        self.records.append(record)

    def notify(self, time_ns, event):
        self.notified.append((time_ns, event.readings()))

    def hops(self, hops, receptions):
        pass

    def causes(self):
        return [record.cause for record in self.records if isinstance(record, Discard)]


def play(network, query, given_readings, placement="heuristic", buffer_ns=0, sources=None, start_ns=START):
    run, tree, notes = config(f"placement={placement}"), compile_query(query), Notes()
    sources = sources or {"A": 3, "B": 4, "C": 2}
    shifted = [reading._replace(time_ns=reading.time_ns + start_ns) for reading in given_readings]
    overlay = Overlay(network, notes, run.middleware, sources, buffer_ns, 1, len(shifted))
    overlay.subscribe(tree, run.placement, sink=0, time_ns=0)
    for stream in streams(tree):
        overlay.read(
            stream, [r for r in shifted if r.stream == stream], start_ns, shifted[-1].time_ns + SECOND
        )
    overlay.run(10 * START)
    return notes


@settings(max_examples=200)
@given(
    shapes,
    windows,
    samples,
    st.sampled_from(PLACEMENTS),
    st.fixed_dictionaries(dict.fromkeys("ABC", st.integers(0, 14))),
    st.integers(0, 2**32),
)
def test_the_invariant_under_loss_reordering_and_duplicates(shape, window, rows, placement, sources, seed):
    chance = random.Random(seed)
    network = Scripted(lambda kind, copy: None if chance.random() < 0.3 else chance.uniform(0, 6))
    query = f"{text_of(shape)} within {window}s"
    notes = play(network, query, readings(rows), placement, NEVER, sources)
    expected = Reference(compile_query(query), readings(rows)).events
    assert sorted(ids for _, ids in notes.notified) == sorted(event.readings() for event in expected)
    assert "late" not in notes.causes() and "still_buffered" not in notes.causes()


def test_a_lost_event_is_resent_about_once_a_second():
    network = Scripted(lambda kind, copy: None if kind == Kind.EVENT and copy < 3 else 0.001)
    notes = play(network, "A", readings("A@0"))
    times = [time / SECOND for time, kind, _ in network.sent if kind == Kind.EVENT]
    assert len(times) == 4 and all(0.75 <= gap <= 1.25 for gap in np.diff(times))
    assert len(notes.notified) == 1


def test_a_copy_whose_acknowledgement_was_lost_is_suppressed():
    losses = [True, True]
    network = Scripted(
        lambda kind, _: None if kind == Kind.ACK and network.now > START and losses and losses.pop() else 0.1
    )
    notes = play(network, "A", readings("A@0"))
    assert len(notes.notified) == 1
    assert notes.causes() == ["duplicate", "duplicate"]


def test_a_partition_costs_no_more_than_its_messages():
    class Cut(Scripted):
        def route(self, node, destination):
            return None if START <= self.now < START + 500 * SECOND else super().route(node, destination)

    network = Cut(lambda kind, copy: 0.001)
    notes = play(network, "A", readings([(time, "A", 0) for time in range(100)]))
    assert [ids for _, ids in notes.notified] == [(id,) for id in range(100)]
    assert [copy for _, kind, copy in network.sent if kind == Kind.EVENT] == [
        0
    ] * 200  # tried once, sent once


def test_a_buffer_trades_delay_for_order():
    def notified(buffer_s):
        delays = iter([3, 0.001])  # A is overtaken by B, and its resends are lost
        network = Scripted(lambda kind, copy: 0.001 if kind != Kind.EVENT else None if copy else next(delays))
        notes = play(network, "A -> B", readings("A@0 B@1"), "centralized", buffer_s * SECOND)
        return [time - START for time, _ in notes.notified], notes.causes().count("late")

    assert notified(0) == notified(1) == ([], 1)
    assert notified(5) == ([3 * SECOND], 0)


def test_markers_are_sent_only_for_a_buffer():
    for buffer_ns, markers in (0, 0), (SECOND, 2):  # the filtered reading, and the end
        network = Scripted(lambda kind, copy: 0.001)
        play(
            network,
            "A[value > 1] & C",
            readings("A@0=5 A@1=0"),
            buffer_ns=buffer_ns,
            sources={"A": 1, "C": 0},
        )
        assert sum(kind == Kind.MARKER for _, kind, _ in network.sent) == markers


def test_readings_before_placement_are_logged_and_early_events_wait_for_their_operator():
    # Topology Tree sends A, B and then & on their way; & takes longest.
    delays = iter([1.5, 1.5, 8])
    network = Scripted(
        lambda kind, copy: 0.001 if kind != Kind.SUBSCRIPTION else None if copy else next(delays)
    )
    notes = play(network, "A & B", readings("A@1 A@2 B@3"), "topology_tree", start_ns=0)
    assert notes.causes() == ["not_subscribed"]
    assert notes.notified == [(8 * SECOND + 1_000_000, (1, 2))]


def test_a_subscription_does_not_circle_in_a_routing_loop():
    class Looping(Scripted):
        def route(self, node, destination):
            return (
                [0, 3]
                if (node, destination) == (1, 3) and self.now < 5 * SECOND
                else super().route(node, destination)
            )

    network = Looping(lambda kind, copy: 0.001)
    notes = play(network, "A", readings("A@0"))
    assert [record.node for record in notes.records if isinstance(record, Hosting)] == [3]
    assert sum(kind == Kind.SUBSCRIPTION for _, kind, _ in network.sent) < 12
