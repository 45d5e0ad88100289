"""Who hears a frame on the unit disk, and who decodes it; and what `power` shares with that.

A frame reaches the nodes that are in range when it starts, at once and all equally strong. A node locks
on to it only if nothing else is on the air there while it detects the preamble. Later overlap damages
the payload, at a rate that depends on its modulation.
"""

import math

from dcep.net.network import NOBODY
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.events import FADING, INTERFERENCE, uniform
from dcep.net.wifi.state import State, Station, Timing

_CERTAIN_LOSS = 750  # the damage at which a frame's chance is less than any float


@compiled
def airtime_ns(phy: Timing, frame_bytes: int, kbps: int) -> int:
    microbits, per_symbol = 1_000_000 * (8 * frame_bytes + phy.extra_bits), kbps * phy.symbol_ns
    return phy.preamble_ns + math.ceil(microbits / per_symbol) * phy.symbol_ns


@compiled
def _change_link(k: State, node: int, other: int, up: bool) -> None:
    station = k.stations[node]
    if up:
        k.in_range[node, station.in_range] = other
        station.in_range += 1
        return
    station.in_range -= 1
    for i in range(station.in_range):
        if k.in_range[node, i] == other:
            k.in_range[node, i] = k.in_range[node, station.in_range]
            break


@compiled
def _update_links(k: State) -> None:
    while k.changes[k.run.next_change].time_ns <= k.run.now_ns:  # the last is at NEVER
        change = k.changes[k.run.next_change]
        _change_link(k, change.a, change.b, change.up)
        _change_link(k, change.b, change.a, change.up)
        k.run.next_change += 1


@compiled
def position(k: State, node: int) -> tuple[float, float]:
    station, time_s = k.stations[node], k.run.now_ns / 1e9
    while station.corner < station.last_corner and k.corners[station.corner + 1].time_s <= time_s:
        station.corner += 1
    start = k.corners[station.corner]
    if station.corner == station.last_corner or time_s <= start.time_s:
        return start.x, start.y
    end = k.corners[station.corner + 1]
    done = (time_s - start.time_s) / (end.time_s - start.time_s)
    return start.x + (end.x - start.x) * done, start.y + (end.y - start.y) * done


@compiled
def within_range(k: State, node: int, other: int) -> bool:
    _update_links(k)
    found = False
    for i in range(k.stations[node].in_range):
        found |= k.in_range[node, i] == other
    if not (found and k.options.by_power):
        return found
    (x, y), (other_x, other_y) = position(k, node), position(k, other)
    return ((x - other_x) ** 2 + (y - other_y) ** 2) * k.levels.per_square_metre <= 1


@compiled
def fades(k: State, sender: int, node: int) -> bool:
    """Rayleigh fading: the power is exponentially distributed, about a mean that falls with distance."""
    draw = uniform(k, node, FADING)
    if draw < 1 - k.options.edge_fading:  # heard even at the edge
        return False
    (x, y), (other_x, other_y) = position(k, sender), position(k, node)
    reach = min(math.hypot(x - other_x, y - other_y) / k.options.range_m, 1.0)
    return draw >= math.exp(-k.options.edge_fading * reach**k.options.path_loss_exponent)


@compiled
def _add_damage(k: State, station: Station) -> None:
    """Accounts for the interference to the locked frame so far. Call it before `signals` changes."""
    if k.run.now_ns > station.damage_ns:
        interferers = min(station.signals, k.error_rates.shape[1]) - 1
        rate = k.error_rates[k.stations[station.locked_to].rate, interferers]
        station.damage += rate * (k.run.now_ns - station.damage_ns)
        station.damage_ns = k.run.now_ns


@compiled
def survives(k: State, node: int) -> bool:
    damage = k.stations[node].damage
    if damage == 0:
        return True
    draw = uniform(k, node, INTERFERENCE)
    return draw < 1 - 2 * damage or (damage < _CERTAIN_LOSS and draw < math.exp(-damage))  # exp is slow


@compiled
def begin_frame(k: State, sender: int) -> None:
    _update_links(k)
    source = k.stations[sender]
    source.transmitting = True
    source.locked_to = NOBODY


@compiled
def begin_signal(k: State, sender: int, station: Station) -> None:
    """A frame reaches one of its audience."""
    if station.signals == 0 and not station.transmitting:
        station.locked_to = sender
        station.locked_ns = k.run.now_ns
        station.damage = 0.0
        station.damage_ns = k.run.now_ns + k.phy.preamble_ns
    elif k.run.now_ns < station.locked_ns + k.phy.detection_ns:
        station.locked_to = NOBODY
    elif station.locked_to != NOBODY:
        _add_damage(k, station)
    station.signals += 1


@compiled
def end_signal(k: State, sender: int, node: int) -> tuple[bool, bool]:
    """Ends a frame at one of its audience. Gives whether the node had locked on to it, and decoded it."""
    station = k.stations[node]
    if station.signals > 1 and station.locked_to != NOBODY:
        _add_damage(k, station)
    station.signals -= 1
    if station.locked_to != sender:
        return False, False
    station.locked_to = NOBODY
    return True, survives(k, node)
