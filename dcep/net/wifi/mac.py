"""802.11's distributed coordination function, without RTS/CTS or fragmentation."""

from dcep.core.units import NEVER
from dcep.net.network import NOBODY
from dcep.net.wifi.channel import (
    airtime_ns,
    begin_frame,
    begin_signal,
    end_signal,
    fades,
    position,
    within_range,
)
from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.curves import ACK, BROADCAST, DATA
from dcep.net.wifi.events import ACCESS, ACK_START, ACK_TIMEOUT, BACKOFF, FRAME_END, set_timer, uniform
from dcep.net.wifi.packets import (
    OUT_OF_RANGE,
    QUEUE_EXPIRED,
    QUEUE_FULL,
    RECEIVER_DOWN,
    RETRY_LIMIT,
    SENDER_DOWN,
    is_beacon,
    retire,
)
from dcep.net.wifi.power import begin_power, end_power, lies_low, received_power
from dcep.net.wifi.routing import frame_expired
from dcep.net.wifi.state import NONE, State, Station

ACK_BYTES = 14
HEADER_BYTES = 64  # UDP 8, IP 20, LLC 8, MAC 24 and checksum 4
SLOT_BITS = 42  # of `Derived.per_slot`: exact for all backoffs


@compiled
def _ack_timeout_ns(k: State) -> int:
    return k.phy.sifs_ns + k.phy.slot_ns + k.phy.preamble_ns


@compiled
def _countdown_start_ns(k: State, station: Station) -> int:
    return max(station.slots_ns, max(station.busy_ns, station.eifs_ns) + k.phy.difs_ns)


@compiled
def _count_down(k: State, station: Station, time_ns: int) -> int:
    """Takes the idle slots up to `time_ns` off the backoff, which runs even with nothing to send.

    Gives when the last of them ended. Every frame does this to every hearer, so it has no branch or division.
    """
    start_ns = _countdown_start_ns(k, station)
    idle_ns = min(max(time_ns - start_ns, 0), station.slots * k.phy.slot_ns)
    idle = idle_ns * k.derived.per_slot >> SLOT_BITS
    station.slots -= idle
    return start_ns + idle * k.phy.slot_ns


@compiled
def _draw_backoff(k: State, node: int) -> None:
    station = k.stations[node]
    station.slots = int(uniform(k, node, BACKOFF) * (station.window + 1))
    station.slots_ns = k.run.now_ns


@compiled
def _contend(k: State, node: int) -> None:
    station = k.stations[node]
    access_ns = _countdown_start_ns(k, station) + station.slots * k.phy.slot_ns
    if access_ns != station.access_ns:
        station.access_ns = access_ns
        set_timer(k, ACCESS, node, access_ns)


@compiled
def _sense_carrier(k: State, node: int, noticed_ns: int, end_ns: int) -> None:
    station = k.stations[node]
    _count_down(k, station, noticed_ns)  # it goes on after `end_ns`
    station.busy_ns = max(station.busy_ns, end_ns)
    if station.access_ns < NEVER and noticed_ns <= station.access_ns:  # or it sends regardless, and collides
        _contend(k, node)


@compiled
def _listen(k: State, node: int, use: int, end_ns: int) -> None:
    """Frames that overlap keep a receiver busy only once."""
    station = k.stations[node]
    k.airtimes[node, use].heard_ns += max(0, end_ns - max(k.run.now_ns, station.heard_until_ns))
    station.heard_until_ns = max(station.heard_until_ns, end_ns)


@compiled
def _spread_on_disk(k: State, sender: int, use: int, end_ns: int) -> None:
    audience = 0
    for i in range(k.stations[sender].in_range):
        node = k.in_range[sender, i]
        if k.stations[node].off or (k.options.edge_fading > 0 and fades(k, sender, node)):
            continue
        k.audience[sender, audience] = node
        audience += 1
        begin_signal(k, sender, k.stations[node])
        _listen(k, node, use, end_ns)
        _sense_carrier(k, node, k.run.now_ns + k.phy.detection_ns, end_ns)
    k.stations[sender].audience = audience


@compiled
def _spread_by_power(k: State, sender: int, use: int, end_ns: int) -> None:
    """The audience is those at whom the frame reaches the sensitivity."""
    source = k.stations[sender]
    source.audience = 0
    x, y = position(k, sender)
    for i in range(source.in_range):  # apart, so that the branches below need not wait for the arithmetic
        node = k.in_range[sender, i]
        k.legs[node].power = received_power(k, node, x, y)
    for i in range(source.in_range):
        node = k.in_range[sender, i]
        power = k.legs[node].power
        if power < k.levels.floor or k.stations[node].off or lies_low(k, node, power, end_ns):
            continue
        busy_ns = begin_power(k, sender, node, power, end_ns)
        if busy_ns:
            _sense_carrier(k, node, k.run.now_ns + k.phy.detection_ns, busy_ns)
        if power >= 1:
            k.audience[sender, source.audience] = node
            source.audience += 1
            _listen(k, node, use, end_ns)


@compiled
def _transmit(k: State, node: int, size: int, duration_ns: int) -> None:
    k.air_totals[node].frames += 1
    k.air_totals[node].bytes += size
    now_ns, end_ns, use = k.run.now_ns, k.run.now_ns + duration_ns, int(k.stations[node].beaconing)
    begin_frame(k, node)
    _sense_carrier(k, node, now_ns, end_ns)
    k.airtimes[node, use].sent_ns += duration_ns
    if k.options.by_power:
        _spread_by_power(k, node, use, end_ns)
    else:
        _spread_on_disk(k, node, use, end_ns)
    set_timer(k, FRAME_END, node, end_ns)


@compiled
def dequeue(k: State, node: int, loss: int) -> None:
    station = k.stations[node]
    index = station.head
    station.head = k.packets[index].next
    station.queued -= 1
    retire(k, index, loss)


@compiled
def _drop(k: State, index: int, loss: int) -> None:
    k.totals.queue_drops += not is_beacon(k, index)
    retire(k, index, loss)


@compiled
def _drop_expired(k: State, node: int) -> None:
    """A packet whose exchange is under way stays until that ends."""
    station = k.stations[node]
    while station.queued > station.exchanging:
        index = k.packets[station.head].next if station.exchanging else station.head
        if k.run.now_ns < k.packets[index].queued_ns + k.options.queue_lifetime_ns:
            break
        if station.exchanging:
            k.packets[station.head].next = k.packets[index].next
        else:
            station.head = k.packets[index].next
        if index == station.tail:
            station.tail = station.head
        station.queued -= 1
        frame_expired(k, node, k.packets[index].receiver)
        _drop(k, index, QUEUE_EXPIRED)


@compiled
def enqueue(k: State, node: int, index: int) -> None:
    station = k.stations[node]
    _drop_expired(k, node)
    if station.queued >= k.options.queue_packets:
        _drop(k, index, QUEUE_FULL)
        return
    if station.queued == 0:
        station.head = index
    else:
        k.packets[station.tail].next = index
    station.tail = index
    k.packets[index].queued_ns = k.run.now_ns
    station.queued += 1
    if station.exchanging or station.access_ns != NEVER:
        return
    slots, counted_ns = station.slots, _count_down(k, station, k.run.now_ns)
    if station.slots < slots:
        station.slots_ns = counted_ns
    if station.slots == 0:
        if station.busy_ns > k.run.now_ns:
            _draw_backoff(k, node)
        else:  # no backoff, even if the medium turns busy meanwhile: a relay sends right after its ACK
            station.slots_ns = k.run.now_ns + k.phy.difs_ns
    _contend(k, node)


@compiled
def access_medium(k: State, node: int) -> None:
    """The backoff has run out."""
    station = k.stations[node]
    station.access_ns = NEVER
    station.slots = 0
    while station.off and station.queued > 0:
        dequeue(k, node, SENDER_DOWN)
    _drop_expired(k, node)
    if station.queued == 0:
        _draw_backoff(k, node)
        return
    packet = k.packets[station.head]
    packet.attempts += 1
    station.exchanging = True
    station.broadcasting = packet.receiver == NOBODY
    station.beaconing = is_beacon(k, station.head)
    if station.beaconing:
        k.beacon_totals[node].messages += 1
        k.beacon_totals[node].bytes += packet.size
    station.rate = BROADCAST if station.broadcasting else DATA
    kbps = k.options.broadcast_kbps if station.broadcasting else k.options.data_kbps
    size = packet.size + HEADER_BYTES
    _transmit(k, node, size, airtime_ns(k.phy, size, kbps))


@compiled
def send_ack(k: State, node: int) -> None:
    k.stations[node].broadcasting = k.stations[node].beaconing = False
    k.stations[node].rate = ACK
    _transmit(k, node, ACK_BYTES, k.derived.ack_ns)


@compiled
def end_frame(k: State, sender: int, addressee: int, reserved_ns: int) -> bool:
    """Narrows the audience to those who decoded the frame, and gives whether the addressee did.

    The others who did keep quiet for `reserved_ns`: the NAV.
    """
    source, now_ns = k.stations[sender], k.run.now_ns
    source.transmitting = reached = False
    decoders = 0
    for i in range(source.audience):
        node = k.audience[sender, i]
        locked, decoded = end_power(k, sender, node) if k.options.by_power else end_signal(k, sender, node)
        if not locked:
            continue
        station = k.stations[node]
        station.eifs_ns = 0 if decoded else now_ns + k.phy.eifs_extra_ns
        if decoded:
            k.audience[sender, decoders] = node
            decoders += 1
            reached |= node == addressee
            station.busy_ns = max(station.busy_ns, (now_ns + reserved_ns) * (node != addressee))
        if station.access_ns != NEVER:
            _contend(k, node)
    source.audience = decoders
    return reached


@compiled
def end_data(k: State, node: int) -> bool:
    """Ends a unicast frame, and gives whether its receiver decoded it."""
    receiver = k.packets[k.stations[node].head].receiver
    if end_frame(k, node, receiver, k.phy.sifs_ns + k.derived.ack_ns):
        k.stations[receiver].ack_to = node
        set_timer(k, ACK_START, receiver, k.run.now_ns + k.phy.sifs_ns)
        return True
    set_timer(k, ACK_TIMEOUT, node, k.run.now_ns + _ack_timeout_ns(k))
    return False


@compiled
def end_ack(k: State, node: int) -> None:
    waiting = k.stations[node].ack_to
    k.stations[node].ack_to = NOBODY
    if end_frame(k, node, waiting, 0):
        _reset_retries(k, k.stations[waiting])
        dequeue(k, waiting, NONE)
        end_exchange(k, waiting)
    else:
        left_ns = _ack_timeout_ns(k) - k.phy.sifs_ns - k.derived.ack_ns
        set_timer(k, ACK_TIMEOUT, waiting, k.run.now_ns + max(left_ns, 0))


@compiled
def miss_ack(k: State, node: int) -> int:
    """Retries or gives up. Gives the next hop that was given up on, or NOBODY."""
    station = k.stations[node]
    station.failures += 1
    station.window = min(2 * station.window + 1, k.phy.max_window)
    unreachable = NOBODY
    if station.failures >= k.options.max_attempts:
        unreachable = k.packets[station.head].receiver
        k.totals.mac_final_drops += not is_beacon(k, station.head)
        _reset_retries(k, station)
        loss = RETRY_LIMIT if within_range(k, node, unreachable) else OUT_OF_RANGE
        dequeue(k, node, RECEIVER_DOWN if k.stations[unreachable].off else loss)
    end_exchange(k, node)
    return unreachable


@compiled
def _reset_retries(k: State, station: Station) -> None:
    station.failures = 0
    station.window = k.phy.min_window


@compiled
def end_exchange(k: State, node: int) -> None:
    """Every transmission is followed by a backoff."""
    station = k.stations[node]
    station.exchanging = False
    station.busy_ns = max(station.busy_ns, k.run.now_ns)
    _draw_backoff(k, node)
    _drop_expired(k, node)
    if station.queued > 0:
        _contend(k, node)
