"""Tells when a file's bare x and y may be longitude and latitude."""

from pathlib import Path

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
