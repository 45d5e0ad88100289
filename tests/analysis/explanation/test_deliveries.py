"""Proximity events and mobile queries, each run with one cause planted in it."""

import pytest

from dcep.errors import InputError
from tests.analysis.explanation.logs import explained
from tests.support import config

pytestmark = pytest.mark.slow

ROW = "node,time,x,y\n0,0,0,0\n1,0,200,0\n2,0,400,0\n"


@pytest.fixture
def warned(tmp_path):
    """Node 0 raises an event each second, for node 2, which only node 1 can reach."""

    def warned(*overrides):
        (tmp_path / "row.csv").write_text(ROW)
        return explained(
            f"scenario.trace={tmp_path}/row.csv",
            *(
                "scenario.always_present=true",
                "scenario.sink=0",
                "scenario.subscription_s=5",
                "network=ideal",
            ),
            *("proximity=warning", "proximity.radius_m=500", "proximity.duration_s=4", "scenario.drain_s=5"),
            *overrides,
        )

    return warned


def fault(kind, node, at_s):
    return f"faults.scripted=[{{kind:{kind},node:{node},at_s:{at_s}}}]"


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ([fault("outage", 2, -1)], "partition"),
        ([fault("crash", 2, -1)], "node_down"),
        (["proximity.consumers=[2]"], "not_relayed"),
        (["proximity.discovery_ranges={2:10}"], "undiscovered"),
        (["proximity.expiry_s=0.0015", "proximity.jitter_s=0.1"], "too_late"),
        # Its own subscriber gets nothing from a producer that is down.
        (["proximity.consumers=[0]", fault("crash", 0, -1)], "node_down"),
        (
            [
                "proximity.consumers=[1]",
                "proximity.order=total",
                "proximity.hold_s=4.5",
                fault("crash", 1, 4),
            ],
            "node_down",
        ),
    ],
)
def test_a_delivery_that_was_not_made(warned, overrides, cause):
    assert warned(*overrides).missed["cause"].to_list() == [cause] * 4


def test_a_flood_that_loses_nothing_has_its_hops_in_its_delays(warned):
    missed, _, _, delays = warned()
    assert missed.is_empty()
    assert delays["hops"].to_list() == [1, 2] * 4


def test_wrong_positions_make_misses_and_false_deliveries(warned):
    unsure = [
        "proximity.location={period_s:1,error_m:60}",
        "proximity.duration_s=40",
        "proximity.consumers=[1]",
    ]
    inside = warned(*unsure, "proximity.filter=place within 210").missed
    outside = warned(*unsure, "proximity.filter=place within 190").false_positives
    assert set(inside["cause"]) == set(outside["cause"]) == {"location_error"}


def test_a_reading_that_was_never_delivered_has_the_cause_of_its_event(warned):
    fed = ["workload=proximity", "workload.subjects={A:warning}", "query.text=A", "scenario.sources={A:2}"]
    assert warned(*fed).missed.is_empty()
    assert set(warned(*fed, "proximity.routing=single_hop").missed["cause"]) == {"not_relayed"}


def test_scarcity_is_refused_where_it_would_do_nothing():
    with pytest.raises(InputError, match="scarcity"):
        config("scenario=layout_b", "proximity=warning", fault("scarcity", 0, 1))


DRIVING = [
    *("network=ideal", "scenario.range_m=2000", "query.text=A[value > 80]", "workload.duration_s=70"),
    *("mobile_query.consumers=3", "mobile_query.start_s=20"),
]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["mobile_query=reactive", "mobile_query.history=none"], "not_subscribed"),
        (["mobile_query=proactive", "mobile_query.min_overlap=0.3"], "other_range"),
    ],
)
def test_a_result_that_a_range_did_not_get(overrides, cause):
    assert explained(*DRIVING, "mobile_query=reactive").missed.is_empty()
    assert set(explained(*DRIVING, *overrides).missed["cause"]) == {cause}
