"""Scripted runs, each with one cause planted in it."""

import pytest

from dcep.core.units import SECOND
from tests.analysis.explanation.logs import explained

# The sink is 0. A comes from 2 by way of 1, and B and C from 3, which is next to the sink and hidden from 1.
PLACES = {0: (0, 0), 1: (200, 0), 2: (400, 0), 3: (-200, 0)}
START_S = 40


@pytest.fixture(
    params=[
        "adaptive",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("hop_by_hop", "fixed_timer")),
    ]
)
def transport(request):
    return request.param


@pytest.fixture
def run(tmp_path, transport):
    scene = scenes(tmp_path, transport)
    return lambda *given, **more: explained(*scene(*given, **more))


def scenes(tmp_path, transport):
    """Readings are as in "A@1 B@2", and moves are jumps of (node, seconds after START_S, x, y)."""

    def scene(query, readings, *overrides, faults=(), moves=(), places=PLACES):
        rows = [(node, 0, *place) for node, place in places.items()]
        for node, at_s, *place in moves:
            rows += [(node, START_S + at_s - 0.001, *places[node]), (node, START_S + at_s, *place)]
        lines = (",".join(map(str, row)) for row in sorted(rows))
        (tmp_path / "nodes.csv").write_text("\n".join(["node,time,x,y", *lines]))
        samples = ("{2},{0},1".format(*each.partition("@")) for each in readings.split())
        (tmp_path / "readings.csv").write_text("\n".join(["time,stream,value", *samples]))
        return (
            f"scenario.trace={tmp_path}/nodes.csv",
            f"workload.trace={tmp_path}/readings.csv",
            f"query.text={query}",
            *("workload.start_s=0", "scenario.always_present=true", "scenario.subscription_s=10"),
            *("scenario.sink=0", "scenario.sources={A:2,B:3,C:3}", "scenario.drain_s=20"),
            *("network=ideal", "placement=centralized", f"faults.scripted=[{','.join(faults)}]"),
            *(f"transport={transport}", "buffer_s=0", "transport.history_s=0"),
            *["placement.subscribe=false"] * all(not each.startswith("placement=") for each in overrides),
            *overrides,
        )

    return scene


def cut(node, at_s, for_s="null"):
    return f"{{kind:outage,node:{node},at_s:{at_s},for_s:{for_s}}}"


def crash(node, at_s, for_s="null"):
    return f"{{kind:crash,node:{node},at_s:{at_s},for_s:{for_s}}}"


def causes(rows):
    return rows.select("cause", "root_cause").rows()


def only(rows, cause, root=None):
    """Its one row: where, and in seconds after START_S when."""
    assert causes(rows) == [(cause, root or cause)]
    return rows["node"].item(), rows["other"].item(), rows["time_ns"].item() / SECOND - START_S


def near(seconds, within=0.05):
    return pytest.approx(seconds, abs=within)


def test_a_run_that_loses_nothing_has_nothing_to_explain(run):
    missed, false_positives, duplicates, delays = run("A & B", "A@1 B@2 A@3 B@4")
    assert (missed.height, false_positives.height, duplicates.height, delays.height) == (0, 0, 0, 2)


@pytest.mark.parametrize("network", ["ideal", "olsr", "epidemic"])
def test_a_partition(run, network):
    missed = run("A & B", "A@1 B@2 A@6 B@7", f"network={network}", moves=[(1, 5, 200, 900)]).missed
    assert only(missed, "partition") == (2, 0, near(6))
    assert missed["expected_id"].item() == 1


def test_no_route_though_there_is_a_path(run):
    """The link is back, and OLSR has not heard of it yet."""
    missed = run("A", "A@1", "network=olsr", "scenario.drain_s=1", faults=[cut(2, -20, 20.9)]).missed
    assert only(missed, "no_route") == (2, 0, near(1))


def test_a_next_hop_that_had_moved_away(run):
    """Node 4 takes the relay's place, so there is a path all the time."""
    moves, places = [(4, 4.9, 200, 1), (1, 4.95, 200, 900)], PLACES | {4: (200, -900)}
    missed = run("A", "A@1 A@5", "network=olsr", "scenario.drain_s=1", moves=moves, places=places).missed
    assert only(missed, "next_hop_moved_away") == (2, 1, near(5))


# Node 1 is a roadside unit, and the sink is wired to it. A is two radio hops from there, by way of 4.
WIRED = "scenario.classes.cloud.nodes=0", "scenario.classes.roadside_unit.nodes=1"
FURTHER = PLACES | {2: (600, 0), 3: (200, 100), 4: (400, 0)}


def test_a_node_beyond_its_attach_hops_is_cut_off(run):
    assert run("A", "A@1", *WIRED, "backhaul.attach_hops=2", places=FURTHER).missed.is_empty()
    missed = run("A", "A@1", *WIRED, "backhaul.attach_hops=1", places=FURTHER).missed
    assert only(missed, "partition") == (2, 0, near(1))


def test_a_crashed_unit_is_behind_a_partition(run):
    missed = run("A", "A@1 A@6", *WIRED, faults=[crash(1, 2)], places=FURTHER).missed
    assert causes(missed) == [("partition", "node_down")]


def test_a_loss_on_a_cellular_link(run):
    lossy = "scenario.classes.vehicle.nodes=2", "backhaul.cellular.loss=0.999999"
    assert causes(run("A", "A@1", *WIRED, *lossy, places=FURTHER).missed) == [("cellular_loss",) * 2]


def test_a_message_that_its_destination_only_relays_has_not_arrived(run, transport):
    """The sink is a vehicle, so node 2 sends by way of 4 and the sink to the unit, which sends it back."""
    classes = "scenario.classes={vehicle:{nodes:0},roadside_unit:{nodes:1}}"
    (delay,) = run("A", "A@1", classes, places=FURTHER | {0: (400, 0), 4: (600, 0), 2: (800, 0)}).delays[
        "path"
    ]
    assert delay[0]["hops"] == (2 if transport == "hop_by_hop" else 4)


def test_collisions(run):
    """Two senders that cannot hear each other send long frames at once, with one attempt each."""
    radio = [
        "network=olsr",
        "network.max_attempts=1",
        "network.data_rate_mbps=1",
        "middleware.event_bytes=2000",
    ]
    missed = run("A & B", "A@1 B@1", *radio, "scenario.sources={A:1,B:3}", "middleware.resend_s=100").missed
    assert only(missed, "collisions") in [(1, 0, near(1)), (3, 0, near(1))]


def test_a_full_queue(run):
    burst = ["network=wired", "network.queue_packets=1", "middleware.resend_s=100"]
    missed = run("A", "A@1 A@1 A@1", *burst).missed
    assert only(missed, "queue_full") == (2, 1, near(1))
    assert missed["event_id"].item() == 2


def test_too_late_for_the_buffer(run, transport):
    scene = "A -> B", "A@1 B@2"
    missed = run(*scene, faults=[cut(2, 0, 5)]).missed
    assert only(missed, "too_late", "partition") == (0, None, near(5.6, 0.7))
    if transport == "fixed_timer":
        assert missed["message_id"].item() == 3  # after A's first copy, B's, and its acknowledgement
    assert run(*scene, "buffer_s=10", faults=[cut(2, 0, 5)]).missed.is_empty()


def test_too_late_by_a_longer_way_has_nothing_behind_it(run):
    missed = run(
        "A -> B", "A@1 B@1.5", "network=wired", "network.delay_s=1", "scenario.sources={A:3,B:1}"
    ).missed
    assert only(missed, "too_late") == (0, None, near(4))


@pytest.mark.parametrize(
    "bound",
    [
        ["processing.partial_events=1"],
        ["processing.buffer_events=1", "buffer_s=inf", "middleware.marker_interval_s=50"],
    ],
)
def test_shed(run, bound):
    missed = run("A -> B select each reuse", "A@1 A@2 B@3", *bound).missed
    assert causes(missed)[0] == ("shed", "shed")
    assert missed.row(0, named=True)["expected_id"] == 0


def test_state_lost_in_a_crash(run):
    scene = "A -> B", "A@1 B@5"
    assert only(run(*scene, faults=[crash(0, 2, 1)]).missed, "state_lost_in_crash") == (0, None, near(2))
    assert run(*scene, "data_store=persistent", faults=[crash(0, 2, 1)]).missed.is_empty()


def test_a_crash_ends_the_resending_of_what_a_partition_held_up(run):
    missed = run("A", "A@1", faults=[cut(2, 0, 5), crash(2, 3, 1)]).missed
    assert only(missed, "state_lost_in_crash", "partition") == (2, None, near(3))


def test_a_crash_ends_the_carrying_of_what_a_partition_held_up(run):
    missed = run("A", "A@1", "network=epidemic", faults=[cut(2, 0, 5), crash(2, 3, 1)]).missed
    assert only(missed, "state_lost_in_crash", "partition") == (2, None, near(3))


def test_a_partition_that_began_just_after_a_carried_message_was_sent(run):
    missed = run("A -> B", "A@1 B@2", "network=epidemic", faults=[cut(1, 1.00001, 5)]).missed
    only(missed, "too_late", "partition")


def test_a_partition_from_a_relay_that_was_down(run):
    missed = run("A", "A@1 A@5", faults=[crash(1, 4)]).missed
    assert only(missed, "partition", "node_down") == (2, 0, near(5))
    assert "44.000 s: node 1 went down" in missed["detail"].item()
    only(run("A", "A@1 A@5", faults=[crash(1, 4), cut(2, 4)]).missed, "partition")


@pytest.mark.parametrize(
    ("overrides", "faults"), [([], [crash(0, 9, 1)]), (["query.end_s=3"], [])], ids=["crash", "leaving"]
)
def test_a_partial_match_that_is_dropped_after_its_other_half_was_lost(run, overrides, faults):
    missed = run("A -> B", "A@1 B@2", *overrides, faults=[cut(3, 0), *faults]).missed
    assert only(missed, "partition") == (3, 0, near(2))


@pytest.mark.parametrize(
    ("overrides", "faults", "cause"),
    [(["processing.partial_events=1"], [], "shed"), ([], [crash(0, 2.5, 0.2)], "state_lost_in_crash")],
)
def test_an_event_that_is_dropped_between_two_uses(run, overrides, faults, cause):
    missed = run("A -> B select each reuse", "A@1 B@2 A@3 B@4", *overrides, faults=faults).missed
    only(missed, cause)


def test_a_crash_after_a_wrong_match_is_not_blamed_for_it(run):
    faults = [crash(3, 1.5, 1), crash(0, 9, 1)]
    missed = run("A -> B", "A@1 B@2 A@5 B@6 A@12", faults=faults).missed
    assert causes(missed) == [("node_down", "node_down"), ("consumed_by_wrong_match", "node_down")]


def test_a_source_that_was_down(run):
    assert only(run("A", "A@1 A@5", faults=[crash(2, 4, 2)]).missed, "node_down") == (2, None, near(5))


def test_a_sink_that_stayed_down(run):
    assert only(run("A", "A@1 A@5", faults=[crash(0, 4)]).missed, "node_down") == (0, None, near(5))


def test_a_sink_that_was_down_before_it_could_install_the_queries_that_share_it(run):
    missed = run("A", "A@1", "queries={copies:1,share:true}", faults=[crash(0, -15)]).missed
    assert causes(missed) == [("node_down", "node_down")] * 2


def test_state_lost_in_a_migration(run):
    """Both sources go over to the sink's other side, and the operator that joins them follows."""
    places = PLACES | {4: (400, 10), 5: (-200, 10)}
    moves = [(2, 5, -400, 0), (4, 5, -400, 10)]
    moving = [
        "placement=heuristic",
        "scenario.sources={A:2,B:4}",
        "adaptation=periodic",
        "adaptation.period_s=10",
    ]
    scene = "A -> B", "A@1 B@60", *moving, "adaptation.hold_s=0", "adaptation.min_gain=0"
    missed = run(*scene, "migration=drop", moves=moves, places=places).missed
    assert 5 < only(missed, "state_lost_in_migration")[2] < 60
    assert run(*scene, "migration=freeze", moves=moves, places=places).missed.is_empty()


def test_consumed_by_a_wrong_match(run):
    """Without the first B, the second takes the first A, and the second A is left over."""
    missed, false_positives, *_ = run("A -> B", "A@1 B@2 A@5 B@6", faults=[crash(3, 1.5, 1)])
    assert causes(missed) == [("node_down", "node_down"), ("consumed_by_wrong_match", "node_down")]
    assert only(missed[1], "consumed_by_wrong_match", "node_down") == (0, None, near(6))
    assert only(false_positives, "node_down") == (3, None, near(2))


def test_a_lost_reading_shifts_the_blocks_after_it(run):
    missed = run("A{2}", "A@1 A@2 A@3 A@4", faults=[crash(2, 0.5, 1)]).missed
    assert causes(missed) == [("node_down", "node_down"), ("consumed_by_wrong_match", "node_down")]


def test_a_wrong_match_that_came_first_is_the_cause_though_a_later_reading_is_lost_too(run):
    missed = run("A{2} -> B", "A@1 A@2 B@2.5 A@3 A@4 B@9", faults=[crash(2, 0.5, 1), cut(3, 8)]).missed
    assert causes(missed)[1] == ("consumed_by_wrong_match", "node_down")


def test_a_knock_on_with_no_wrong_match_of_its_own(run):
    """The reference pairs the Cs off across both ends. Without the first, a pair lies between A and B."""
    missed = run("A -> !C{2} -> B", "C@1 A@3 C@4 C@5 B@8", faults=[crash(3, 0.5, 1)]).missed
    assert causes(missed) == [("knock_on", "node_down")]


def test_not_yet_subscribed(run):
    missed = run("A", "A@1 A@9", "placement=heuristic", faults=[cut(2, -15, 20)]).missed
    assert only(missed, "not_subscribed", "partition") == (2, None, near(1))


def test_no_longer_subscribed(run):
    missed = run("A", "A@1", "query.end_s=2", "network=wired", "network.delay_s=1").missed
    assert only(missed, "unsubscribed") == (0, None, near(3))


def test_what_held_an_event_up_until_its_query_had_left(run):
    only(run("A", "A@1", "query.end_s=2", faults=[cut(2, 0, 5)]).missed, "unsubscribed", "partition")
    missed = run("A | B", "A@1 B@1.5", "query.end_s=2", "buffer_s=inf", faults=[cut(2, 0)]).missed
    only(missed[1], "unsubscribed", "partition")


def test_still_under_way_at_the_end(run):
    slow = ["network=wired", "network.delay_s=2", "middleware.resend_s=100", "scenario.drain_s=3"]
    assert only(run("A", "A@1", *slow).missed, "still_under_way")[:2] == (1, 0)


@pytest.mark.parametrize("network", ["ideal", "epidemic"])
def test_an_endless_buffer_waits_for_an_input_that_is_cut_off(run, network):
    missed = run("A | B", "A@1 B@6", "buffer_s=inf", f"network={network}", faults=[cut(2, 3)]).missed
    assert only(missed, "still_under_way", "partition")[0] == 0


def test_an_endless_buffer_waits_for_a_source_that_is_down_and_not_for_another_operators_input(run):
    scene = "(A | B) -> !C -> B", "A@1 B@6 C@7 B@8", "buffer_s=inf", "scenario.sources={A:2,B:3,C:4}"
    missed = run(*scene, faults=[crash(2, 3), cut(4, 1.5)], places=PLACES | {4: (0, 200)}).missed
    only(missed, "still_under_way", "node_down")


def test_one_alternative_is_enough(run):
    """So the cause is not the loss of the other, though that came first."""
    missed = run("(A | C) -> B", "A@1 C@1 B@5", faults=[cut(2, 0), crash(3, 4, 2)]).missed
    assert only(missed, "node_down") == (3, None, near(5))


def test_a_reading_in_other_matches_is_not_consumed_by_them_under_reuse(run):
    missed = run("avg(A.value, 10s) > 0 reuse", "A@1 A@2 A@3", faults=[crash(2, 2.5, 1)]).missed
    assert only(missed, "node_down") == (2, None, near(3))


def test_a_stream_in_two_leaves(run):
    missed = run("A -> A", "A@1 A@2 A@3", faults=[cut(2, 2.5)]).missed
    assert only(missed, "partition") == (2, 0, near(3))


def test_a_false_positive_from_a_lost_negation(run):
    explanation = run("B -> !A -> C", "B@1 A@2 C@3", faults=[cut(2, 0)])
    assert only(explanation.false_positives, "partition") == (2, 0, near(2))
    assert explanation.missed.is_empty()


def test_a_lost_reading_that_its_filter_would_have_dropped_is_not_blamed(run):
    scene = "B -> !A[value > 5] -> C", "B@1 C@2 B@5 A@5.5 C@6"
    missed, false_positives, *_ = run(*scene, faults=[crash(3, 1.5, 1), cut(2, 0)])
    assert {*missed["root_cause"], *false_positives["root_cause"]} == {"node_down"}


def test_a_false_positive_is_not_blamed_on_a_loss_in_another_alternative(run):
    explanation = run("A | (B -> !C -> B)", "B@1 C@2 A@2.8 B@3", faults=[crash(3, 1.5, 1), cut(2, 0)])
    assert only(explanation.false_positives, "node_down") == (3, None, near(2))


def test_a_duplicate_from_a_late_alternative(run):
    duplicates = run("A | B", "A@1 B@1 B@2", faults=[cut(2, 0, 5)]).duplicates
    assert only(duplicates, "too_late", "partition")[0] == 0


def test_duplicates_from_replicas(run):
    duplicates = run("A & B", "A@1 B@2", "placement=one_hop_neighbors").duplicates
    assert set(causes(duplicates)) == {("replicas", "replicas")}


def test_a_delay_in_parts(run):
    """B completes the match. It takes 3 cables of 0.1 s, and a leaf and the root take 0.25 s each."""
    slow = ["network=wired", "network.delay_s=0.1", "processing.event_s=0.25"]
    (delay,) = run("A -> B", "A@1 B@5", *slow).delays.to_dicts()
    parts_s = {key: value / SECOND for key, value in delay.items() if key.endswith("_ns") and value}
    assert parts_s == {"delay_ns": near(0.8, 0.001), "transit_ns": near(0.3, 0.001), "processing_ns": 0.5}
    steps = [(step["operator_id"], step["origin"], step["node"], step["hops"]) for step in delay["path"]]
    assert steps == [(1, 3, 0, 3), (2, 0, 0, 0), (None, 0, 0, 0)]


def test_a_delay_that_is_spent_waiting_for_a_route_and_in_a_buffer(run):
    (waiting,) = run("A", "A@1", faults=[cut(2, 0, 5)]).delays.to_dicts()
    assert 4 <= waiting["resending_ns"] / SECOND < 5.25
    assert waiting["transit_ns"] < SECOND / 100
    (held,) = run(
        "A | B", "B@1 A@9", "buffer_s=2", "scenario.drain_s=1", faults=[cut(2, 0)]
    ).delays.to_dicts()
    assert held["buffering_ns"] == 2 * SECOND
