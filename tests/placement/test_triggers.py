"""When each trigger fires, at its defaults."""

import pytest

from dcep.core.units import SECOND
from dcep.placement.triggers import Outlook, Periodic, Thesis, Threshold, Violation


@pytest.mark.parametrize(
    ("trigger", "outlook", "due"),
    [
        (Periodic, Outlook(59.9, 100, 1, breached=True), False),
        (Periodic, Outlook(60), True),
        (Threshold, Outlook(999, 12, 10, breached=True), False),
        (Threshold, Outlook(0, 12.1, 10), True),
        (Threshold, Outlook(0, None, 10), False),
        (Violation, Outlook(999, 100, 1), False),
        (Violation, Outlook(0, breached=True), True),
        (Thesis, Outlook(999, 100, 1, breached=True), False),
    ],
)
def test_each_heeds_only_its_own_sign(trigger, outlook, due):
    assert trigger.option().is_due(outlook) is due


def test_a_new_plan_must_save_more_than_the_least_gain():
    assert [Periodic.option().is_worth(100, cost) for cost in (89.9, 90, 101)] == [True, False, False]
    assert not Periodic.model_construct(min_gain=0).is_worth(0.1 + 0.2, 0.3)  # which is only rounding


def test_it_begins_a_hold_before_the_readings():
    begun = [Periodic.option().has_begun(now_ns, 100 * SECOND) for now_ns in (80 * SECOND - 1, 80 * SECOND)]
    assert begun == [False, True]


def test_only_the_thesis_has_hosts_move_an_operator():
    routes, hops_before = [[1, 2, 3, 7, 4], [1, 2, 3, 7, 5]], [4, 5]
    assert [each.option().move(routes, hops_before) for each in (Thesis, Threshold)] == [7, None]
