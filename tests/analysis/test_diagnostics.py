import random

import pytest

from dcep.analysis.diagnostics import _latest_departures, _never_joined
from dcep.core.units import NEVER
from dcep.scenario.links import Links


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ("scenario.nodes=7 placement=centralized", "never connected a source with the sink"),
        ("network=olsr placement=centralized", "network=epidemic would carry"),
        (
            "placement=remote_areas placement.ferries=[] placement.without_ferries=fail",
            "there are no ferries",
        ),
        ("placement=bellman_ford scenario.drain_s=400", "placement never finished"),
    ],
)
@pytest.mark.slow
def test_a_run_that_delivers_nothing_says_why(dcep, tmp_path, overrides, reason):
    waiting = "scenario=hm_ld_ruins", "query=ls_lc_far", "middleware.placement_patience_s=null"
    done, out, err = dcep("run", *waiting, *overrides.split(), "--out", tmp_path / "run")
    found = dict(line.split() for line in out.splitlines())
    assert done and (found["delivery_ratio"], found["delay_mean_s"]) == ("0", "null")
    assert err.count("warning") == 1 and reason in err


def test_paths_against_a_search_of_every_instant():
    for seed in range(300):
        chance = random.Random(seed)
        starts = [chance.randrange(20) for _ in range(9)]
        links = Links.from_contacts(
            6, [(*chance.sample(range(6), 2), at, at + chance.randrange(1, 8)) for at in starts]
        )
        contacts = list(
            zip(*(each.tolist() for each in (links.a, links.b, links.up_ns, links.down_ns)), strict=True)
        )
        holders, at_once = {5}, set()
        for time in range(4, 30):
            holders = set().union(*(links.reachable(node, links.live(time)) for node in holders))
            at_once |= links.reachable(0, links.live(time))
        assert (_latest_departures(contacts, 0).get(5, -NEVER) > 4) == (0 in holders)
        assert _never_joined(contacts, [{4}, {5}], 0, 4) == (not at_once >= {4, 5})
