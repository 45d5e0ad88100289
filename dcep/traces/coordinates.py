"""Geographic coordinates: telling degrees from metres, and projecting them from a sphere to a plane."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.errors import InputError


def fit_on_earth(x: Floats, y: Floats) -> bool:
    """In either order."""
    smaller, larger = sorted(max(axis.max(), -axis.min()) for axis in (x, y))
    return bool(smaller <= 90 and larger <= 180)


def look_like_degrees(x: Floats, y: Floats) -> bool:
    """As metres, they would be a speck far from the origin. A small scenario starts near it."""
    if not fit_on_earth(x, y):
        return False
    if (placed := (x != 0) | (y != 0)).any() and not placed.all():  # where nodes wait, or have no fix
        x, y = x[placed], y[placed]
        return bool(np.mean(x != x.round(2)) > 0.5 and np.ptp(x) and np.ptp(y)) and look_like_degrees(x, y)
    spread, offset = max(np.ptp(x), np.ptp(y)), max(abs(x[0]), abs(y[0]))
    if not 0 < spread < min(5, offset / 10):
        return False
    finer_than_centimetres = (x != x.round(2)).any() or (y != y.round(2)).any()
    return bool(spread < 0.5 or finer_than_centimetres)


def null_island(x: Floats, y: Floats) -> NDArray[np.bool_]:
    """Receivers without a fix write 0° 0°, which is a place only if the track is near there."""
    zeros = (x == 0) & (y == 0)
    if not zeros.any():
        return np.asarray(zeros)
    others = np.hypot(x, y)[~zeros & ~np.isnan(x)]
    return np.asarray(zeros & bool(len(others) and np.median(others) > 1))


def is_geographic(path: Path, x: Floats, y: Floats, coordinates: str | None) -> bool:
    """As the option says. Without it, what looks like degrees is refused."""
    if not coordinates and look_like_degrees(x, y):
        raise units_in_doubt(path)
    if coordinates == "degrees" and (np.abs(y).max() > 90 or np.abs(x).max() > 360):
        raise InputError(f"{path}:1: with coordinates=degrees, x must be a longitude and y a latitude")
    return coordinates == "degrees"


def units_in_doubt(path: Path) -> InputError:
    return InputError(
        f"{path}:1: x and y look like longitude and latitude; set the option coordinates to degrees or metres"
    )


if TYPE_CHECKING:
    from pyproj import Transformer

EARTH_RADIUS_M = 6_371_008.8  # the mean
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
