"""Latitude and longitude to metres, on a sphere of the Earth's mean radius."""

import numpy as np

from dcep.traces.movement import Floats

EARTH_RADIUS_M = 6_371_008.8
TRUE_WITHIN_M = 1_000_000  # of the origin, lengths are stretched by at most 0.62 %

_NEAR_ANTIPODE = 1e-9  # 1 + cos(angle from the origin): within 300 m of the point that has no image


def centre(latitudes: Floats, longitudes: Floats) -> tuple[float, float]:
    """A point amid the others, which strays do not pull away and the date line does not split."""
    step = max(1, len(latitudes) // 1000)
    sample = np.radians(longitudes[::step])
    longitude = np.degrees(np.arctan2(np.median(np.sin(sample)), np.median(np.cos(sample))))
    return round(float(np.median(latitudes[::step])), 3), round(float(longitude), 3)


def project(latitudes: Floats, longitudes: Floats, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    """Metres east and north. Stereographic: a radio's disk stays round, and no two places coincide."""
    sin0, cos0 = np.sin(np.radians(origin[0])), np.cos(np.radians(origin[0]))
    (sin, cos), (sin_turn, cos_turn) = _sin_cos(latitudes), _sin_cos(longitudes - origin[1])
    towards = cos * cos_turn
    nearness = 1 + sin0 * sin + cos0 * towards
    scale = 2 * EARTH_RADIUS_M / np.maximum(nearness, _NEAR_ANTIPODE)
    x, y = scale * cos * sin_turn, scale * (cos0 * sin - sin0 * towards)
    # There both come to 0, which would put the furthest place on Earth at the origin.
    y[nearness < _NEAR_ANTIPODE] = 2 * EARTH_RADIUS_M * np.sqrt(2 / _NEAR_ANTIPODE)
    return x, y


def _sin_cos(degrees: Floats) -> tuple[Floats, Floats]:
    """From one tangent, which costs less than either."""
    tangent = np.tan(degrees * (np.pi / 360))
    scale = 2 / (1 + tangent * tangent)
    return tangent * scale, scale - 1


def great_circle_m(x: Floats, y: Floats) -> Floats:
    """The true distances between successive projected points; their origin does not matter."""
    stretch = x * x + y * y + 4 * EARTH_RADIUS_M**2
    chords = np.sqrt((np.diff(x) ** 2 + np.diff(y) ** 2) / (stretch[:-1] * stretch[1:]))
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(2 * EARTH_RADIUS_M * chords, 1))
