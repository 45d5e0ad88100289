"""The vehicular scenario's own choices, and its study in miniature."""

import pytest

from dcep.errors import InputError
from tests.support import config


@pytest.mark.slow
def test_the_scenario_brings_its_radios_unless_the_network_has_none():
    def chosen(*overrides):
        run = config("scenario=vehicular", "scenario.nodes_at_once=5", *overrides)
        return run.network.kind, run.phy and run.phy.kind

    assert chosen() == ("aodv", "80211p")
    assert chosen("network=olsr") == ("olsr", "80211p")
    assert chosen("phy=80211a") == ("aodv", "80211a")
    assert chosen("network=ideal") == ("ideal", None)
    for asked in "phy=80211p", "phy.nakagami_m=1":
        with pytest.raises(InputError, match=r"^phy"):
            chosen("network=ideal", asked)
