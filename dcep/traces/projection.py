"""Latitude and longitude to metres, on a sphere of the Earth's mean radius."""

import numpy as np

from dcep.traces.movement import Floats

EARTH_RADIUS_M = 6_371_008.8
TRUE_WITHIN_M = 1_000_000  # of the origin, lengths are stretched by at most 0.6 %


def centre(latitudes: Floats, longitudes: Floats) -> tuple[float, float]:
    """A point amid the others, which strays do not pull away and the date line does not split."""
    step = max(1, len(latitudes) // 1000)
    sample = np.radians(longitudes[::step])
    longitude = np.degrees(np.arctan2(np.median(np.sin(sample)), np.median(np.cos(sample))))
    return round(float(np.median(latitudes[::step])), 3), round(float(longitude), 3)


def project(latitudes: Floats, longitudes: Floats, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    """Metres east and north. Stereographic: a radio's disk stays round, and no two places coincide."""
    phi, phi0, turn = np.radians(latitudes), np.radians(origin[0]), np.radians(longitudes - origin[1])
    sin, cos = np.sin(phi), np.cos(phi)
    towards = cos * np.cos(turn)
    scale = 2 * EARTH_RADIUS_M / np.maximum(1 + np.sin(phi0) * sin + np.cos(phi0) * towards, 1e-9)
    return scale * cos * np.sin(turn), scale * (np.cos(phi0) * sin - np.sin(phi0) * towards)


def great_circle_m(x: Floats, y: Floats) -> Floats:
    """The true distances between successive projected points; their origin does not matter."""
    weight = 1 / np.sqrt(x * x + y * y + 4 * EARTH_RADIUS_M**2)
    half_chord = 2 * EARTH_RADIUS_M * np.hypot(np.diff(x), np.diff(y)) * weight[:-1] * weight[1:]
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(half_chord, 1))
