"""The channel by received power: who senses a frame, and who decodes it.

Powers are multiples of the sensitivity. A node's neighbours in `State.in_range` are here all those whose
mean power may be above the floor. Each node lists the signals that reach it, the last to end first, and
catches up on those that have ended only when it next matters. So a weak signal costs one visit, and no event.
"""

from dcep.core.units import NEVER
from dcep.net.network import NOBODY
from dcep.net.phy import DETECTION_DB
from dcep.net.wifi.channel import position, survives
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.curves import FADE_DOWN, HEADER, MEAN_POWER, curve
from dcep.net.wifi.events import FADING, uniform
from dcep.net.wifi.state import State, Station

_DETECTION_SINR = 10 ** (DETECTION_DB / 10)


@compiled
def _next_leg(k: State, node: int) -> None:
    leg, station = k.legs[node], k.stations[node]
    leg.x, leg.y = position(k, node)
    leg.time_ns, leg.end_ns, leg.x_per_ns, leg.y_per_ns = k.run.now_ns, NEVER, 0.0, 0.0
    time_s = k.run.now_ns / 1e9
    following = station.corner + (k.corners[station.corner].time_s <= time_s)
    if following <= station.last_corner:
        end = k.corners[following]
        left_ns = (end.time_s - time_s) * 1e9
        leg.end_ns = k.run.now_ns + int(min(left_ns, 1e18))
        leg.x_per_ns, leg.y_per_ns = (end.x - leg.x) / left_ns, (end.y - leg.y) / left_ns


@compiled
def received_power(k: State, node: int, x: float, y: float) -> float:
    """Of one frame from that place. 0 if its mean is below the floor."""
    leg = k.legs[node]
    if k.run.now_ns >= leg.end_ns:
        _next_leg(k, node)
    gone_ns = k.run.now_ns - leg.time_ns
    dx, dy = leg.x + leg.x_per_ns * gone_ns - x, leg.y + leg.y_per_ns * gone_ns - y
    power = curve(k, MEAN_POWER, (dx * dx + dy * dy) * k.levels.per_square_metre)
    if power < k.levels.floor:
        return 0.0
    if k.levels.fading:
        share = uniform(k, node, FADING)
        power *= curve(k, FADE_DOWN + int(share > 0.5), min(share, 1 - share))
    return power


@compiled
def _sinr(k: State, station: Station, power: float) -> float:
    return power / (k.levels.noise + max(station.power - power, 0.0))


@compiled
def _add_damage(k: State, node: int, until_ns: int) -> None:
    """To the locked frame, for a time in which no signal began or ended. A bad header frees the node."""
    station = k.stations[node]
    if station.locked_to == NOBODY or until_ns <= station.damage_ns:
        return
    sinr, payload_ns = _sinr(k, station, station.locked_power), station.locked_ns + k.phy.preamble_ns
    if station.damage_ns < payload_ns:
        station.damage += curve(k, HEADER, sinr) * (min(until_ns, payload_ns) - station.damage_ns)
        if until_ns >= payload_ns:
            if not survives(k, node):
                station.locked_to = NOBODY
                return
            station.damage = 0.0
    if until_ns > payload_ns:
        rate = curve(k, k.stations[station.locked_to].rate, sinr)
        station.damage += rate * (until_ns - max(station.damage_ns, payload_ns))
    station.damage_ns = until_ns


@compiled
def _catch_up(k: State, node: int) -> None:
    station = k.stations[node]
    while station.signals > 0 and k.signals[station.signals - 1, node].end_ns <= k.run.now_ns:
        station.signals -= 1
        ended = k.signals[station.signals, node]
        if station.locked_to != NOBODY:
            _add_damage(k, node, ended.end_ns)
        station.power = station.power - ended.power if station.signals else 0.0
    if station.locked_to != NOBODY:
        _add_damage(k, node, k.run.now_ns)


@compiled
def _list_signal(k: State, node: int, power: float, end_ns: int) -> None:
    station = k.stations[node]
    place = station.signals
    while place > 0 and k.signals[place - 1, node].end_ns < end_ns:
        k.signals[place, node].end_ns = k.signals[place - 1, node].end_ns
        k.signals[place, node].power = k.signals[place - 1, node].power
        place -= 1
    k.signals[place, node].end_ns = end_ns
    k.signals[place, node].power = power
    station.signals += 1
    station.power += power


@compiled
def _busy_until_ns(k: State, node: int) -> int:
    """When all signals together fall below the carrier's threshold; 0 if the MAC knows of as much."""
    station, total = k.stations[node], 0.0
    for place in range(station.signals):
        signal = k.signals[place, node]
        if signal.end_ns <= station.busy_ns:
            break
        total += signal.power
        if total >= k.levels.carrier:
            return signal.end_ns
    return 0


@compiled
def lies_low(k: State, node: int, power: float, end_ns: int) -> bool:
    """A short cut past `begin_power` for most signals: those that come alone, and too weak to sense."""
    station, latest = k.stations[node], k.signals[0, node]
    if latest.end_ns > k.run.now_ns or power >= k.levels.carrier:
        return False
    latest.end_ns, latest.power = end_ns, power
    station.signals, station.power = 1, power
    return True


@compiled
def begin_power(k: State, sender: int, node: int, power: float, end_ns: int) -> int:
    """A frame reaches a node. Gives until when the node finds the medium busy, if that is news, or 0."""
    station, now_ns = k.stations[node], k.run.now_ns
    _catch_up(k, node)
    if station.signals == k.signals.shape[0]:  # only if its neighbours change while all of them send
        return 0
    _list_signal(k, node, power, end_ns)
    detecting = station.locked_to != NOBODY and now_ns < station.locked_ns + k.phy.detection_ns
    if detecting and _sinr(k, station, station.locked_power) < _DETECTION_SINR:
        station.locked_to = NOBODY
    free = station.locked_to == NOBODY and not station.transmitting
    if power >= 1 and free and _sinr(k, station, power) >= _DETECTION_SINR:
        station.locked_to = sender
        station.locked_ns = now_ns
        station.locked_power = power
        station.damage = 0.0
        station.damage_ns = now_ns + k.phy.preamble_ns - k.phy.header_ns
    if station.power < k.levels.carrier or end_ns <= station.busy_ns:
        return 0
    return _busy_until_ns(k, node)


@compiled
def end_power(k: State, sender: int, node: int) -> tuple[bool, bool]:
    """As `channel.end_signal`."""
    station = k.stations[node]
    if station.locked_to == sender:
        _catch_up(k, node)
    if station.locked_to != sender:
        return False, False
    station.locked_to = NOBODY
    return True, survives(k, node)
