"""A few of the random fault schedules, and that their checks can fail."""

from collections import Counter

import pytest

from dcep.net.stack import Stack
from tests import fault_schedules
from tests.fault_schedules import PER_SETTING, breaches

pytestmark = pytest.mark.slow


def found(counts):
    for setting in range(15):
        for number in range(3):
            yield from breaches(setting * PER_SETTING + number, counts)


def test_no_invariant_breaks():
    assert not list(found(counts := Counter()))
    assert counts["exact"] > 15 and counts["migrated"] > 4


def test_lost_state_is_noticed(monkeypatch):
    monkeypatch.setattr(fault_schedules, "loses_state", lambda config, log: False)
    assert any(each.endswith("missed events") for each in found(Counter()))


def test_a_crashed_node_that_works_on_is_noticed(monkeypatch):
    monkeypatch.setattr(Stack, "_begin", lambda stack, fault: stack.nodes[0].log.row("faults", *fault))
    assert "a crashed node made an event" in found(Counter())


def test_a_stall_is_noticed(monkeypatch):
    monkeypatch.setattr(Stack, "_end", lambda *_: None)  # no crashed node comes back
    assert "a query never finished" in found(Counter())
