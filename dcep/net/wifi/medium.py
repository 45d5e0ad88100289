"""What the kernel is told of a run's standard and channel."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from dcep.core.movement import Floats, Movement
from dcep.net.network import Topology
from dcep.net.phy import Dot11b, Phy, Power
from dcep.net.wifi import dsss, ofdm
from dcep.net.wifi.channel import airtime_ns
from dcep.net.wifi.compiler import Array, dtype_of
from dcep.net.wifi.curves import ACK, POINTS
from dcep.net.wifi.mac import ACK_BYTES, SLOT_BITS
from dcep.net.wifi.state import Derived, Levels, Timing
from dcep.scenario.crossings import RANGE_SLACK
from dcep.scenario.faults import without_outages
from dcep.scenario.links import Links, links_in_range

MAX_INTERFERERS = 15  # on the disk, more are counted as this many; nothing survives them
STRAIGHT_S = 10
MAX_POWER = 1e10  # 100 dB above the sensitivity; in a sum, more would drown weak signals in rounding


def _model(standard: type[Phy]) -> tuple[Timing, Callable[[float, Floats], Floats]]:
    if standard is Dot11b:
        return dsss.TIMING, dsss.damage_per_us
    return ofdm.timing(standard.WIDTH_MHZ), partial(ofdm.damage_per_us, standard.WIDTH_MHZ)


def _rounded(values: Floats) -> Floats:
    """So that no libm's last digit shows."""
    return np.array([float(f"{value:.6g}") for value in values.tolist()])


@lru_cache
def error_rates(standard: type[Phy], mbps: float) -> Floats:
    """The damage per nanosecond on the disk, by the number of interferers. It has no noise."""
    sinr = 1 / np.arange(1, MAX_INTERFERERS + 1)
    return np.append(0.0, _rounded(_model(standard)[1](mbps, sinr) / 1000))


@lru_cache
def _damage_curve(standard: type[Phy], mbps: float) -> Floats:
    return _rounded(_model(standard)[1](mbps, POINTS) / 1000)


@lru_cache
def _power_curve(exponent: float, range_m: float) -> Floats:
    """By the square of the distance in ranges. Loss is reckoned from one metre."""
    nearest = min(1, range_m**-2)
    return _rounded(np.minimum(np.maximum(POINTS, nearest) ** (-exponent / 2), MAX_POWER))


@lru_cache
def _fading_curves(m: float) -> list[Floats]:
    """By a share of all frames: the factor on the mean power that they stay below, and that they exceed."""
    if not m:
        return []
    from scipy.special import gammainccinv, gammaincinv  # imported late: it is slow to load

    shares = POINTS[POINTS < 1]
    return [
        np.resize(_rounded(inverse(m, shares) / m), len(POINTS)) for inverse in (gammaincinv, gammainccinv)
    ]


def _levels(power: Power, range_m: float) -> Array:
    levels = _rounded(np.array([power.noise, power.carrier, power.floor]))
    return np.array([(*levels, (range_m * RANGE_SLACK) ** -2, power.nakagami_m > 0)], dtype_of(Levels))


def medium_tables(topology: Topology, data_mbps: float, broadcast_mbps: float) -> dict[str, Array]:
    """By their names in `State`. Those of the other channel stay empty."""
    phy, standard = topology.phy, type(topology.phy)
    rates = data_mbps, broadcast_mbps, phy.ack_rate(data_mbps)
    own = _model(standard)[0]
    derived = airtime_ns(own, ACK_BYTES, round(1000 * rates[ACK])), (1 << SLOT_BITS) // own.slot_ns + 1
    timing = {"phy": np.array([own], dtype_of(Timing)), "derived": np.array([derived], dtype_of(Derived))}
    if not (power := phy.power):
        return timing | {"error_rates": np.array([error_rates(standard, mbps) for mbps in rates])}
    curves = [_damage_curve(standard, mbps) for mbps in (*rates, phy.RATES[0])]
    curves += _power_curve(power.exponent, topology.range_m), *_fading_curves(power.nakagami_m)
    return timing | {"levels": _levels(power, topology.range_m), "curves": np.array(curves)}


def _straightened(movement: Movement) -> tuple[Movement, float]:
    """With a corner every few seconds and all its jumps; and how many metres that is off at most."""
    corners = movement.corners
    jumps = (np.diff(corners[:, 0]) == 0) | np.isnan(np.diff(corners[:, 1]))
    keep = np.append(True, jumps | (np.diff(corners[:, 0] // STRAIGHT_S) != 0)) | np.append(jumps, True)
    keep[movement.offsets[:-1]] = keep[movement.offsets[1:] - 1] = True
    kept, dropped, place = corners[keep], corners[~keep], np.cumsum(keep)
    before, after = kept[place[~keep] - 1], kept[place[~keep]]
    done = (dropped[:, :1] - before[:, :1]) / (after[:, :1] - before[:, :1])
    off_m = np.abs(before + (after - before) * done - dropped)[:, 1:].sum(axis=1).max(initial=0)
    return Movement(movement.labels, np.append(0, place)[movement.offsets], kept), float(off_m)


def signal_links(topology: Topology) -> Links:
    """Between whom signals may pass, however weak. By power they are many, and need not be exact."""
    if not (power := topology.phy.power):
        return topology.links
    movement, off_m = _straightened(topology.movement)
    reach_m = topology.range_m * round(power.floor ** (-1 / power.exponent), 6) + 2 * off_m
    duration_s = min(topology.duration_s, max(movement.last_s, 0) + 1)
    return without_outages(links_in_range(movement, reach_m, duration_s), topology.faults)
