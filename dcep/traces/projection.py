"""Latitude and longitude to metres, on a sphere of the Earth's mean radius."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from dcep.core.movement import Floats

if TYPE_CHECKING:
    from pyproj import Transformer

EARTH_RADIUS_M = 6_371_008.8
TRUE_WITHIN_M = 1_000_000  # of the origin, lengths are stretched by at most 0.62 %

_FAR_M = 5e11


def centre(latitudes: Floats, longitudes: Floats) -> tuple[float, float]:
    """A point amid the others, which strays do not pull away and the date line does not split."""
    step = max(1, len(latitudes) // 1000)
    sample = np.radians(longitudes[::step])
    longitude = np.degrees(np.arctan2(np.median(np.sin(sample)), np.median(np.cos(sample))))
    return round(float(np.median(latitudes[::step])), 3), round(float(longitude), 3)


def project(latitudes: Floats, longitudes: Floats, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    """Metres east and north. Stereographic: a radio's disk stays round, and no two places coincide."""
    x, y = _stereographic(origin).transform(longitudes, latitudes)
    antipodal = ~np.isfinite(x)  # the one point that has no image
    x[antipodal], y[antipodal] = 0, _FAR_M
    return x, y


@lru_cache(maxsize=4)
def _stereographic(origin: tuple[float, float]) -> "Transformer":
    from pyproj import Transformer

    return Transformer.from_pipeline(f"+proj=stere +lat_0={origin[0]} +lon_0={origin[1]} +R={EARTH_RADIUS_M}")


def great_circle_m(x: Floats, y: Floats) -> Floats:
    """The true distances between successive projected points; their origin does not matter."""
    stretch = x * x + y * y + 4 * EARTH_RADIUS_M**2
    chords = np.sqrt((np.diff(x) ** 2 + np.diff(y) ** 2) / (stretch[:-1] * stretch[1:]))
    return 2 * EARTH_RADIUS_M * np.arcsin(np.minimum(2 * EARTH_RADIUS_M * chords, 1))
