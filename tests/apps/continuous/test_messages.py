"""Transport, buffers and placement, on scripted losses and delays."""

import numpy as np
import pytest

from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND
from tests.apps.continuous.stage import START, START_NS, Asked, Cut, Scripted, play, prompt
from tests.support import readings


def test_the_fixed_timer_resends_about_once_a_second():
    network = Scripted(lambda kind, copy: None if kind == Kind.EVENT and copy < 3 else 0.001)
    notes = play(network, "A", readings("A@0"), overrides=["transport=fixed_timer"])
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


@pytest.mark.parametrize(("transport", "tries"), [("adaptive", 1), ("fixed_timer", 2)])
def test_a_partition_costs_no_more_than_its_messages(transport, tries):
    class Apart(Scripted):
        def route(self, node, destination):
            return None if START <= self.now < START + 500 * SECOND else super().route(node, destination)

    network = Apart(lambda kind, copy: 0.001)
    notes = play(
        network, "A", readings([(time, "A", 0) for time in range(100)]), overrides=[f"transport={transport}"]
    )
    assert [ids for _, ids in notes.notified] == [(id,) for id in range(100)]
    assert [copy for _, kind, copy in network.sent if kind == Kind.EVENT] == [0] * 100 * tries


def test_a_buffer_trades_delay_for_order():
    def notified(buffer_s):
        delays = iter([3, 0.001])  # A is overtaken by B, and its resends are lost
        network = Scripted(lambda kind, copy: 0.001 if kind != Kind.EVENT else None if copy else next(delays))
        notes = play(network, "A -> B", readings("A@0 B@1"), "centralized", buffer_s * SECOND)
        return [time - START for time, _ in notes.notified], notes.causes().count("late")

    assert notified(0) == notified(1) == ([], 1)
    assert notified(5) == ([3 * SECOND], 0)


def test_markers_are_sent_only_for_a_buffer():
    for buffer_ns, watermarks in (0, 0), (SECOND, 2):  # the filtered reading, and the end
        network = prompt()
        play(
            network,
            "A[value > 1] & C",
            readings("A@0=5 A@1=0"),
            buffer_ns=buffer_ns,
            sources={"A": 1, "C": 0},
        )
        assert sum(kind == Kind.MARKER for _, kind, _ in network.sent) == watermarks


@pytest.mark.parametrize(
    ("history_s", "cause", "match"), [(0, "not_subscribed", (1, 2)), ("inf", "still_partial", (0, 2))]
)
def test_readings_before_placement_need_a_history_and_early_events_wait_for_their_operator(
    history_s, cause, match
):
    # Topology Tree sends A, B and then & on their way; & takes longest.
    delays = iter([1.5, 1.5, 8])
    network = Scripted(
        lambda kind, copy: 0.001 if kind != Kind.SUBSCRIPTION else None if copy else next(delays)
    )
    notes = play(
        network,
        "A & B",
        readings("A@1 A@2 B@3"),
        "topology_tree",
        start_ns=0,
        overrides=[f"transport.history_s={history_s}"],
    )
    assert notes.causes() == [cause]
    assert notes.notified == [(8 * SECOND + 1_000_000, match)]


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
    assert [record.node for record in notes.of("hosts")] == [3]
    assert sum(kind == Kind.SUBSCRIPTION for _, kind, _ in network.sent) < 12


def delayed(*delays_s):
    """The first copies of events take these times in turn, where None is lost. Resends are lost."""
    delays = iter(delays_s)
    return Scripted(lambda kind, copy: 0.001 if kind != Kind.EVENT else None if copy else next(delays))


def test_or_fires_on_a_late_event():
    notes = play(delayed(5, 0.1), "A | B", readings("A@0 B@1"), "centralized")
    assert [ids for _, ids in notes.notified] == [(1,), (0,)]


def test_a_lost_reading_breaks_a_block():
    notes = play(delayed(0, 0, None, 0, 0, 0), "A{3}", readings("A@0 A@1 A@2 A@3 A@4 A@5"), "centralized")
    assert [ids for _, ids in notes.notified] == [(3, 4, 5)]
    assert notes.discarded("block_broken") == [0, 1]


def test_a_lost_negation_makes_a_false_match_unless_the_buffer_waits_for_it():
    def notified(delay_s, buffer_ns):
        notes = play(
            delayed(0, delay_s, 0), "A -> !C -> B", readings("A@0 C@1 B@2"), "centralized", buffer_ns
        )
        return [ids for _, ids in notes.notified]

    assert notified(None, 0) == notified(4, 0) == notified(None, 9 * SECOND) == [(0, 2)]
    assert notified(0, 0) == notified(4, 9 * SECOND) == notified(None, NEVER) == []


def test_markers_free_state_when_its_window_has_passed():
    notes = play(prompt(), "A -> B within 2s", readings("A@0 A@20"), buffer_ns=NEVER)
    first, last = notes.of("discards")
    assert (first.cause, last.cause) == ("expired", "expired")
    assert 2 * SECOND < first.time_ns - START < 5 * SECOND


def without_route_until(until_s, *overrides):
    """The sink subscribes at -50 s, and cannot reach 1, behind which A and B lie."""
    network, asked = Cut(lambda kind, copy: 0.001, [(1, -60, until_s)]), [Asked("A & B", subscribed_s=-50)]
    return play(
        network, asked, readings("A@0 B@1"), "topology_tree", NEVER, None, START_NS, overrides=overrides
    )


def test_a_policy_decides_as_soon_as_its_route_appears():
    first = without_route_until(-42.3).of("hosts")[0]
    assert first.node == 1 and (first.time_ns - START_NS) / SECOND == pytest.approx(-42.299)


def test_without_a_route_in_time_operators_stay_and_the_query_runs():
    notes = without_route_until(10)
    assert [(each.time_ns, each.node) for each in notes.of("hosts")] == [(START_NS, 0)] * 3
    assert [each.outcome for each in notes.of("plans")] == ["stayed"] and len(notes.notified) == 1
    given_up = without_route_until(10, "middleware.without_route=give_up", "transport.failure_s=null")
    assert len(given_up.of("unplaced")) == 3 and not given_up.of("hosts")


def crashed_until(until_s, network=None):
    """The & runs on 1, between A and B. Restarted empty, it would pair B@6 with A@8."""
    rows = readings("A@0 B@6 A@8 B@9 A@100 B@101 A@250 B@251")
    faults = [("crash", 1, 5, until_s)] * (network is None)
    network = network or Cut(lambda kind, copy: 5 if kind == Kind.UNSUBSCRIPTION else 0.001, [])
    notes = play(network, "A & B", rows, "topology_tree", NEVER, None, START_NS, faults=faults)
    assert [ids for _, ids in notes.notified] == [(0, 1), (2, 3), (4, 5), (6, 7)]
    return [(each.time_ns - START_NS) / SECOND for each in notes.of("plans")], network.now


def test_a_host_that_was_replaced_is_not_believed_when_it_returns():
    assert crashed_until(40.0005)[0] == [40]


def test_messages_to_a_dead_host_do_not_prolong_the_run():
    assert crashed_until(None)[1] < START_NS + 270 * SECOND


@pytest.mark.parametrize(("lasts_s", "recoveries"), [(90, []), (200, [140])])
def test_a_path_that_loses_everything_is_given_longer_than_a_host_without_a_route(lasts_s, recoveries):
    network = Scripted(lambda *_: None if 5 <= (network.now - START_NS) / SECOND < lasts_s else 0.001)
    assert crashed_until(None, network)[0] == recoveries
