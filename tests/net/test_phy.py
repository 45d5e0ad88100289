"""The group `phy`, as a user gives it."""

import json

import pytest

from dcep.errors import InputError
from dcep.sim.run import checked
from tests.support import config, tables


@pytest.mark.parametrize(
    ("overrides", "data", "broadcast"),
    [
        ("phy=80211b", 11, 1),
        ("phy=80211a", 6, 6),
        ("phy=80211p", 6, 3),
        ("phy=80211p network=epidemic network.data_rate_mbps=4.5", 4.5, 3),
        ("phy=80211a network.broadcast_rate_mbps=24", 6, 24),
    ],
)
def test_rates_default_to_the_standards(overrides, data, broadcast):
    stored = json.loads(config(*overrides.split()).to_json())["network"]
    assert (stored["data_rate_mbps"], stored["broadcast_rate_mbps"]) == (data, broadcast)


def test_a_power_sets_the_range_and_is_stored_resolved():
    run = config("phy=80211p", "phy.tx_power_dbm=20", "phy.path_loss_exponent=2.4")
    assert run.scenario.range_m == pytest.approx(180.2, abs=0.05)
    stored = json.loads(run.to_json())
    assert stored["phy"].items() >= {"channel": "power", "reference_loss_db": 47.86, "nakagami_m": 0}.items()
    assert checked(stored).run_id() == run.run_id()
    assert "phy" not in json.loads(config().to_json())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            "network.data_rate_mbps=6",
            r"network.data_rate_mbps: .*5.5, 11\); 6 needs phy=80211a or phy=80211p",
        ),
        ("phy=80211a network.data_rate_mbps=11", r"network.data_rate_mbps: .*54\); 11 needs phy=80211b"),
        ("phy=80211p network.broadcast_rate_mbps=7", r"network.broadcast_rate_mbps: .*27\), found 7"),
        ("phy=80211g", "phy: unknown option"),
        ("phy.nakagami_m=1", "first choose an option"),
        ("phy=80211p phy.nakagami=1", "did you mean nakagami_m"),
        ("phy=80211p phy.nakagami_m=0.2", "at least 0.5"),
        ("phy=80211p network=ideal", "no radio"),
        ("phy=80211p phy.channel=disk phy.nakagami_m=1", "nakagami_m needs channel=power"),
        ("phy=80211p phy.reference_loss_db=40", "needs tx_power_dbm"),
        ("phy=80211p phy.tx_power_dbm=20 scenario.range_m=50", "scenario.range_m: phy.tx_power_dbm sets it"),
        ("phy=80211p phy.tx_power_dbm=-50", "gives a range of"),
        ("phy=80211a phy.noise_figure_db=16", "4 dB above the noise"),
        ("phy=80211b phy.channel=power network.edge_loss=0.1", "network.edge_loss: .*phy.nakagami_m"),
        ("phy=80211b phy.channel=power network.path_loss_exponent=2", "phy.path_loss_exponent"),
    ],
)
def test_bad_input(overrides, message):
    with pytest.raises(InputError, match=message):
        config(*overrides.split())


def test_a_contact_trace_has_no_distances(tmp_path):
    (tmp_path / "met.txt").write_text("0 CONN 0 1 up\n900 CONN 0 1 down\n")
    with pytest.raises(InputError, match="power needs positions"):
        config(f"scenario.trace={tmp_path}/met.txt", "query.text=A", "phy=80211a", "phy.channel=power")


@pytest.mark.slow
def test_80211b_is_what_a_run_has_without_a_phy():
    runs = [tables("workload.rounds=3", *phy) for phy in ([], ["phy=80211b"], ["phy=80211a"])]
    assert all(runs[0][name].equals(runs[1][name]) for name in runs[0])
    assert not runs[0]["messages"].equals(runs[2]["messages"])


@pytest.mark.slow
def test_a_runs_outage_reaches_the_channel():
    common = "workload.rounds=3", "phy=80211p", "phy.nakagami_m=3"
    sink = config(*common).roles().sink
    cut = f"faults.scripted=[{{kind:outage,node:{sink},at_s:0}}]"
    assert tables(*common)["notifications"].height > 0 == tables(*common, cut)["notifications"].height
