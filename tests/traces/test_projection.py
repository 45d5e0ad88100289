import math
from itertools import pairwise

import numpy as np
import pytest

from dcep.traces.coordinates import TRUE_WITHIN_M, centre, great_circle_m, project

RADIUS_M = 6_371_008.8


def haversine_m(here, there):
    (phi1, lambda1), (phi2, lambda2) = (map(math.radians, point) for point in (here, there))
    across = math.cos(phi1) * math.cos(phi2) * math.sin((lambda2 - lambda1) / 2) ** 2
    return 2 * RADIUS_M * math.asin(math.sqrt(math.sin((phi2 - phi1) / 2) ** 2 + across))


def projected(points):
    latitudes, longitudes = np.array(points, float).T
    return project(latitudes, longitudes, centre(latitudes, longitudes))


@pytest.mark.parametrize(
    "points",
    [
        [(53.44451, -2.925173), (53.445026, -2.923543), (53.41, -2.98), (53.410001, -2.98)],
        [(-16.8, 179.99), (-16.81, -179.99), (-16.7, 180), (-16.75, -179.9)],
        [(51.5, 359.99), (51.5, 0.01), (51.6, 0)],
        [(89.99, 0), (89.99, 90), (90, 17), (89.99, 180), (89.98, -90)],
        [(-90, 0), (-89.9, 139), (-89.95, -41)],
    ],
    ids=["city", "date line", "0 to 360", "north pole", "south pole"],
)
def test_distances_nearby_are_true(points):
    x, y = projected(points)
    expected = [haversine_m(*pair) for pair in pairwise(points)]
    assert np.hypot(np.diff(x), np.diff(y)) == pytest.approx(expected, rel=1e-5)
    assert great_circle_m(x, y) == pytest.approx(expected, abs=1e-6)


def test_path_lengths_are_true_anywhere():
    points = np.random.default_rng(1).uniform((-90, -180), (90, 180), (20_000, 2)).tolist()
    expected = [haversine_m(*pair) for pair in pairwise(points)]
    assert np.abs(great_circle_m(*projected(points)) - expected).max() < 0.01


def test_x_is_east_and_y_is_north():
    x, y = project(np.array([60, 60, 60.001]), np.array([10, 10.001, 10]), (60, 10))
    assert [*x, *y] == pytest.approx([0, 55.598, 0, 0, 0, 111.195], abs=1e-3)


def test_the_stretch_at_the_stated_distance():
    latitudes = math.degrees(TRUE_WITHIN_M / RADIUS_M) + np.array([0, 0.001])
    _, y = project(latitudes, np.zeros(2), (0, 0))
    assert 1.006 < (y[1] - y[0]) / 111.195 < 1.0062


def test_strays_neither_move_the_origin_nor_land_near_it():
    points = [(40, 20), (40, 20), (40, 20), (0, 0), (-40, -160)]
    x, y = projected(points)
    assert np.hypot(x, y)[0] < 1e-6
    assert 1e9 < np.hypot(x, y)[-1] <= 1e12
