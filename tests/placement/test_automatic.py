"""The estimate of the mobility class, from scripted samples."""

import pytest

from dcep.core.units import NEVER, SECOND
from dcep.placement.automatic import Estimator, Neighbourhood, Observation, Patience
from tests.support import BRIEF, config, tables


def classes(neighbours, connected, until_s, *overrides):
    """The first class, at 120 s, and each later one with its time."""
    estimator, found = Estimator(config("placement=automatic_paper", *overrides).placement), []
    for time_s in range(0, until_s, 2):
        estimator.sample(time_s * SECOND, neighbours(time_s), connected(time_s))
        if time_s >= 120 and (
            name := (estimator.new_class if found else estimator.first_class)(time_s * SECOND)
        ):
            found.append((time_s, name))
    return found


def test_an_observation():
    neighbourhood = Neighbourhood(100 * SECOND)
    for time_s, neighbours in (0, [1]), (10, [1, 2]), (20, [2, 3]), (40, [3]), (50, [4]):
        neighbourhood.sample(time_s * SECOND, neighbours)
    assert neighbourhood.observation(55 * SECOND)[1:] == (4, 2, (30 + 30 + 5) * SECOND)  # 1 is left out
    neighbourhood.sample(145 * SECOND, [4])
    assert neighbourhood.observation(145 * SECOND)[1:] == (2, 1, (5 + 95) * SECOND)


@pytest.mark.parametrize(
    ("neighbours", "connected", "name"),
    [
        (lambda time_s: [1, 2], True, "lm_hd"),
        (lambda time_s: [1], False, "lm_ld"),
        (lambda time_s: [7] if time_s % 60 > 40 else [], False, "hm_ld"),
        (lambda time_s: [time_s // 10], False, "hm_hd"),
        (lambda time_s: [7] if time_s % 60 > 40 else [], True, "hm_hd"),
    ],
)
def test_the_four_classes(neighbours, connected, name):
    assert classes(neighbours, lambda time_s: connected, 900) == [(120, name)]


def test_a_change_must_pass_the_margin_and_then_hold():
    """Of 60 samples, fewer than 27 must be connected to leave, and 45 to come back; then 20 s more."""
    found = classes(lambda time_s: [1], lambda time_s: not 200 <= time_s < 500, 900)
    assert found == [(120, "lm_hd"), (200 + 2 * 33 + 20, "lm_ld"), (500 + 2 * 44 + 20, "lm_hd")]


def test_hysteresis_stops_flapping_at_a_threshold():
    def switches(*overrides):
        return len(classes(lambda time_s: [1], lambda time_s: time_s % 100 < 60, 3000, *overrides)) - 1

    assert switches() == 0 and switches("placement.margin=0", "placement.hold_s=0") > 40


def test_reports_count_until_they_are_old():
    estimator = Estimator(config("placement=automatic_paper", "placement.hold_s=0").placement)
    estimator.sample(0, [], False)
    assert estimator.first_class(0) == "lm_ld"
    estimator.hear(5, Observation(10 * SECOND, 2, 2, 30 * SECOND))
    estimator.hear(5, Observation(5 * SECOND, 0, 0, 0))  # overtaken
    assert [estimator.new_class(time_s * SECOND) for time_s in (20, 369, 370)] == ["hm_ld", None, "lm_ld"]


@pytest.mark.parametrize(
    ("seen_s", "until_s", "ends_s"),
    [
        ({1: 1000, 2: 2000}, None, 1000 + 900),  # by the source that has been missing for longest
        ({1: 400, 2: 400}, None, 400 + 800),  # twice as long as routes had been coming
        ({1: 100, 2: 100}, None, 300 + 200),  # the readings begin at 300 s
        ({1: 1000, 2: 1000}, 1500, 1500),
    ],
)
def test_patience_ends(seen_s, until_s, ends_s):
    patience = Patience(900, [1, 2], 300 * SECOND, until_s * SECOND if until_s else NEVER)
    assert not patience.expects_routes(0)
    for source, time_s in seen_s.items():
        patience.sample(time_s * SECOND, source.__eq__)
    assert patience.expects_routes(ends_s * SECOND - 1) and not patience.expects_routes(ends_s * SECOND)


def test_expecting_routes_keeps_a_network_connected_but_does_not_make_it_so():
    estimator = Estimator(config("placement=automatic", "placement.hold_s=0").placement)
    estimator.sample(0, [], False)
    assert estimator.first_class(0, True) == "lm_hd"
    assert [estimator.new_class(0, expects) for expects in (True, False, True)] == [None, "lm_ld", None]


@pytest.mark.slow
def test_endpoints_joins_far_streams_on_the_nearer_source():
    """E is 12 hops along the chain and F 19."""
    run = tables("placement=automatic", "scenario=lm_hd_chain", "network=ideal", "query.text=E & F", BRIEF)
    assert run["hosts"].filter(operator_id=2)["node"].to_list() == [12]
