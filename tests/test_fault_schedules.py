"""A few of the random fault schedules, and that their checks can fail."""

from collections import Counter

import pytest

from dcep.net.stack import Stack
from dcep.study.compose import run_config
from tests import fault_schedules
from tests.fault_schedules import COMMON, PER_SETTING, SHORT, breaches, breaches_of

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


def fault(kind, node, at_s, for_s, other=None):
    return {"kind": kind, "node": node, "other": other, "at_s": at_s, "for_s": for_s}


FOUND = {
    "custody kept a loop of AODV alive": {
        **{"seed": 1186, "scenario.speed": 3, "query.text": "(A | B) -> C within 3s", "network": "aodv"},
        **{"transport": "hop_by_hop", "placement": "producer_consumer"},
        "faults.scripted": [
            fault("outage", 3, 4.687, 2.283, other=8),
            fault("outage", 5, 1.75, 14.789, other=4),
            fault("crash", 0, 0.088, 47.949),
            fault("outage", 0, -1.958, 1.481, other=6),
            fault("outage", 3, 6.272, 7.588),
        ],
    },
}


@pytest.mark.parametrize("what", FOUND)
def test_a_schedule_that_once_broke_an_invariant(what):
    config = run_config(COMMON | SHORT | {"data_store": "persistent"} | FOUND[what])
    assert not breaches_of(config, counts := Counter())
    assert counts["exact"]
