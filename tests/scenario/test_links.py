import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from dcep.core.movement import Movement
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError
from dcep.scenario.links import Links, links_in_range


def rows(links):
    return list(
        zip(links.a.tolist(), links.b.tolist(), links.up_ns.tolist(), links.down_ns.tolist(), strict=True)
    )


def test_a_pass_by():
    # 3 m off the path with a range of 5 m, so in range for 4 m either side of x = 10.
    movement = Movement.from_tracks([[(0, 10, 3)], [(0, 0, 0), (10, 20, 0)]])
    assert rows(links_in_range(movement, 5, 60)) == [(0, 1, 3 * SECOND, 7 * SECOND)]


def test_the_range_is_inclusive_despite_rounding():
    movement = Movement.from_tracks([[(0, 0.1 * node, 0)] for node in range(30)])
    assert rows(links_in_range(movement, 0.1, 9)) == [(node, node + 1, 0, NEVER) for node in range(29)]


def test_a_jump_cuts_a_link_at_once():
    movement = Movement.from_tracks([[(0, 0, 0)], [(0, 1, 0), (4, 1, 0), (4, 99, 0), (6, 99, 0), (6, 2, 0)]])
    assert rows(links_in_range(movement, 5, 60)) == [(0, 1, 0, 4 * SECOND), (0, 1, 6 * SECOND, NEVER)]


def test_an_absent_node_has_no_links():
    nowhere = (np.nan, np.nan)
    visitor = [
        (2, *nowhere),
        (2, 1, 0),
        (4, 2, 0),
        (4, *nowhere),
        (7, *nowhere),
        (7, 0, 1),
        (8, 0, 1),
        (8, *nowhere),
    ]
    movement = Movement.from_tracks([[(0, 0, 0)], visitor, [(0, *nowhere)], [(0, *nowhere)]])
    assert rows(links_in_range(movement, 5, 60)) == [
        (0, 1, 2 * SECOND, 4 * SECOND),
        (0, 1, 7 * SECOND, 8 * SECOND),
    ]
    present = [time for time in range(10) if not np.isnan(movement.position(1, time)[0])]
    assert present == [2, 3, 4, 7, 8] and movement.position(1, 3) == (1.5, 0)
    assert rows(links_in_range(movement.window(3, 4.5, speed_factor=2), 5, 60)) == [
        (0, 1, 0, SECOND // 2),
        (0, 1, 2 * SECOND, NEVER),
    ]


def test_contacts_that_touch_are_one():
    links = Links.from_contacts(3, [(1, 0, 5, 9), (0, 1, 1, 5), (0, 1, 2, 3), (2, 1, 0, 4), (0, 2, 7, 7)])
    assert rows(links) == [(1, 2, 0, 4), (0, 1, 1, 9)]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([3.0, 20.0, 300.0]))
def test_against_sampled_distances(seed, range_m):
    random = np.random.default_rng(seed)
    tracks = [
        np.column_stack([np.sort(random.uniform(0, 120, legs)), random.uniform(-50, 50, (legs, 2))])
        for legs in random.integers(1, 12, 25)
    ]
    movement = Movement.from_tracks(tracks)
    links = links_in_range(movement, range_m, 100)

    def distances(time_ns):
        points = np.array([complex(*movement.position(node, time_ns / SECOND)) for node in range(25)])
        return abs(points[:, None] - points)

    for time_ns in random.integers(0, 100 * SECOND, 40):
        live = links.live(time_ns)
        near = np.argwhere(np.triu(distances(time_ns) <= range_m, 1))
        assert sorted(zip(links.a[live], links.b[live], strict=True)) == list(map(tuple, near))
    for a, b, *times in rows(links)[::9]:
        for time_ns in set(times) - {0, NEVER}:
            assert distances(time_ns)[a, b] == pytest.approx(range_m, abs=1e-3)


def test_more_contacts_than_the_limit_are_refused(monkeypatch):
    crowd = Movement.from_tracks([[(0, node, 0)] for node in range(5)])
    monkeypatch.setattr("dcep.scenario.links.MAX_CONTACTS", 10)
    assert len(links_in_range(crowd, 10, 1).a) == 10
    for most in 9, 2:
        monkeypatch.setattr("dcep.scenario.links.MAX_CONTACTS", most)
        with pytest.raises(InputError, match=f"5 nodes come within 10 m .* limit of {most} times"):
            links_in_range(crowd, 10, 1)
