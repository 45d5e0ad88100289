"""The protocols that broadcast: what that saves, and that lost frames do not change their plans."""

import random

import pytest

from dcep.apps.runtime import protocols
from dcep.apps.runtime.messenger import Messenger
from tests.placement.problems import hops_of
from tests.placement.test_protocols import hosts
from tests.support import metrics, tables

pytestmark = pytest.mark.slow

POLICIES = ["bellman_ford", "fermat", "neighbor_exploration"]
# Rates without ties, and none that outweighs the others: then there is one best host, and fermat must search.
CASE = "scenario.speed=0", "network=ideal", "workload.rounds=1", "query.text=E & F"
CASE += ("objective.declared_hz={E:9,F:9,0:1.13,1:1.37,2:0.71}",)


def run(policy, *overrides):
    return tables(*CASE, f"placement={policy}", *overrides)


def cost(run):
    """On the true links."""
    hops = hops_of(run["links"].select("a", "b").rows(), run["nodes"].height)
    left, right, root = hosts(run)
    return (
        1.13 * hops(left, root) + 1.37 * hops(right, root) + 0.71 * hops(root, run["queries"]["sink"].item())
    )


@pytest.mark.parametrize("policy", POLICIES)
def test_it_finds_as_good_a_plan_for_fewer_bytes(policy):
    unicast, broadcast = run(policy, "placement.broadcast=false"), run(policy)
    assert cost(broadcast) == pytest.approx(cost(unicast))
    assert 0 < metrics(broadcast)["placement_bytes"] < 0.8 * metrics(unicast)["placement_bytes"]


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("loss", [0.5, 1])
def test_lost_broadcasts_are_made_up_for(monkeypatch, policy, loss):
    chance, broadcast, lost = random.Random(1), Messenger.broadcast, []
    monkeypatch.setattr(
        Messenger,
        "broadcast",
        lambda *sent: lost.append(sent) if chance.random() < loss else broadcast(*sent),
    )
    for seed in "seed=1", "seed=2", "seed=3":
        found = run(policy, seed, *["placement.flood_s=2.5"] * (policy == "fermat"))
        assert cost(found) == pytest.approx(cost(run(policy, seed, "placement.broadcast=false")))
    assert lost


@pytest.mark.parametrize("policy", POLICIES)
def test_what_does_not_fit_a_frame_goes_by_unicast(monkeypatch, policy):
    monkeypatch.setattr(protocols, "MAX_PAYLOAD_BYTES", 100)
    found = run(policy)
    assert not found["receptions"].height
    assert cost(found) == pytest.approx(cost(run(policy, "placement.broadcast=false")))
