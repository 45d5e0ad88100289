from dcep.analysis.drawing.looks import look, looks_of

NAMED = [
    *("centralized", "topology_tree", "heuristic", "remote_areas", "one_hop_neighbors", "automatic"),
    *("producer_consumer", "random", "optimal", "bellman_ford", "relaxation", "mopa"),
    *("neighbor_exploration", "fermat"),
]


def test_no_policy_shares_a_colour_or_a_marker_with_a_named_one():
    own = [look(f"mine_{number}") for number in range(100)]
    for part in "colour", "marker":
        named = {getattr(look(name), part) for name in NAMED}
        assert len(named) == 14 and named.isdisjoint(getattr(each, part) for each in own)


def test_a_figure_tells_users_policies_apart_and_keeps_an_oracles_look():
    looks = looks_of([*(f"mine_{number}" for number in range(20)), "optimal (oracle)"])
    assert len(set(looks)) == 21 and looks[-1] == look("optimal")


def test_a_policy_with_other_settings_keeps_its_colour_and_marker():
    looks = looks_of(["fermat", "heuristic", "fermat bounded=false"])
    assert looks[0][:2] == looks[2][:2] == look("fermat")[:2] and looks[0].fill != looks[2].fill
