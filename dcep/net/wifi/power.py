"""The channel by received power: who senses a frame, and who decodes it.

Powers are multiples of the sensitivity. A node's neighbours in `State.in_range` are here all those whose
mean power is above the floor. Each node lists the signals that reach it, the last to end first, and catches
up on those that have ended only when it next matters. So a weak signal costs one visit, and no event.
"""

from dcep.net.network import NOBODY
from dcep.net.phy import DETECTION_DB
from dcep.net.wifi.channel import position, survives
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.curves import FADE_DOWN, HEADER, MEAN_POWER, curve
from dcep.net.wifi.events import FADING, uniform
from dcep.net.wifi.state import State, Station

_DETECTION_SINR = 10 ** (DETECTION_DB / 10)


@compiled
def received_power(k: State, node: int, x: float, y: float) -> float:
    """Of one frame from that place."""
    own_x, own_y = position(k, node)
    power = curve(k, MEAN_POWER, ((x - own_x) ** 2 + (y - own_y) ** 2) * k.levels.per_square_metre)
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
    while station.signals > 0 and k.signals[node, station.signals - 1].end_ns <= k.run.now_ns:
        station.signals -= 1
        ended = k.signals[node, station.signals]
        if station.locked_to != NOBODY:
            _add_damage(k, node, ended.end_ns)
        station.power = station.power - ended.power if station.signals else 0.0
    if station.locked_to != NOBODY:
        _add_damage(k, node, k.run.now_ns)


@compiled
def _list_signal(k: State, node: int, power: float, end_ns: int) -> None:
    station = k.stations[node]
    place = station.signals
    while place > 0 and k.signals[node, place - 1].end_ns < end_ns:
        k.signals[node, place].end_ns = k.signals[node, place - 1].end_ns
        k.signals[node, place].power = k.signals[node, place - 1].power
        place -= 1
    k.signals[node, place].end_ns = end_ns
    k.signals[node, place].power = power
    station.signals += 1
    station.power += power


@compiled
def _busy_until_ns(k: State, node: int) -> int:
    """When all signals together fall below the carrier's threshold; 0 if the MAC knows of as much."""
    station, total = k.stations[node], 0.0
    for place in range(station.signals):
        signal = k.signals[node, place]
        if signal.end_ns <= station.busy_ns:
            break
        total += signal.power
        if total >= k.levels.carrier:
            return signal.end_ns
    return 0


@compiled
def begin_power(k: State, sender: int, node: int, power: float, end_ns: int) -> int:
    """A frame reaches a node. Gives until when the node finds the medium busy, if that is news, or 0."""
    station, now_ns = k.stations[node], k.run.now_ns
    _catch_up(k, node)
    if station.signals == k.signals.shape[1]:  # only if its neighbours change while all of them send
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
