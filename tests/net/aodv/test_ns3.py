"""AODV against ns-3's recorded results, at the targets of docs/validation.md."""

import pytest

from dcep.locations import SHIPPED_CASES
from dcep.sim.validation.cases import read_case
from dcep.sim.validation.replay import replay
from dcep.sim.validation.results import mean, recorded_runs


@pytest.mark.parametrize("name", ["chain12", "rwp30_v2", "any25_v15", "fan25_v2", "sparse25", "load_grid15"])
@pytest.mark.slow
def test_agreement_with_ns3(name):
    folder = SHIPPED_CASES / f"aodv_{name}"
    case = read_case(folder)
    ours = mean([replay(case, seed) for seed in range(1, 13)])
    theirs = mean(list(recorded_runs(folder).values()))
    assert ours["delivery_ratio"] == pytest.approx(theirs["delivery_ratio"], abs=0.05)
    for key, tolerance in ("aodv_bytes", 0.2), ("data_mac_tx", 0.1), ("mean_hops", 0.05):
        assert ours[key] == pytest.approx(theirs[key], rel=tolerance), key
