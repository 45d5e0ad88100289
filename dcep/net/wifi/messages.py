"""OLSR's messages. They are numbered serially, never change, and leave their ring when nobody needs them."""

from dcep.net.wifi.compiler import compiled
from dcep.net.wifi.state import Entry, Message, State

MESSAGE_HEADER_BYTES = 16  # 12 for any message, and 4 more for either kind
HELLO_ENTRY_BYTES = 8  # ns-3 gives each address a link header of its own
TC_ENTRY_BYTES = 4


@compiled
def message_at(k: State, serial: int) -> Message:
    return k.messages[serial & (k.messages.size - 1)]


@compiled
def entry_at(k: State, message: Message, i: int) -> Entry:
    return k.entries[(message.first_entry + i) & (k.entries.size - 1)]


@compiled
def new_message(k: State, originator: int, is_hello: bool) -> int:
    _forget_messages(k)
    serial = k.run.next_message
    k.run.next_message += 1
    message = message_at(k, serial)
    message.originator = originator
    message.is_hello = is_hello
    message.first_entry = k.run.next_entry
    message.entries = message.copies = 0
    message.size = MESSAGE_HEADER_BYTES
    keep_message(k, message)
    for word in range(k.node_sets.shape[1]):
        k.node_sets[serial & (k.messages.size - 1), word] = 0
    return serial


@compiled
def add_entry(k: State, message: Message, node: int) -> Entry:
    """Only the newest message can be added to."""
    entry = entry_at(k, message, message.entries)
    entry.node = node
    k.run.next_entry += 1
    message.entries += 1
    message.size += HELLO_ENTRY_BYTES if message.is_hello else TC_ENTRY_BYTES
    return entry


@compiled
def keep_message(k: State, message: Message) -> None:
    """For as long as a node that receives it now may route by it.

    That outlasts its hold time, because routes stand until the node's next beacon or loss of a
    neighbour, and a silent neighbour is gone after little more than two hold times.
    """
    hold_ns = k.options.neighbour_hold_ns if message.is_hello else k.options.topology_hold_ns
    message.needed_until_ns = k.run.now_ns + hold_ns + 3 * k.options.neighbour_hold_ns


@compiled
def _forget_messages(k: State) -> None:
    while k.run.oldest_message < k.run.next_message:
        oldest = message_at(k, k.run.oldest_message)
        if oldest.copies > 0 or oldest.needed_until_ns >= k.run.now_ns:
            break
        k.run.oldest_message += 1


@compiled
def set_word(k: State, serial: int, word: int) -> int:
    """64 nodes' worth of a message's set: a HELLO's symmetric neighbours, or those who have seen a TC."""
    return k.node_sets[serial & (k.messages.size - 1), word]


@compiled
def add_to_set(k: State, serial: int, node: int) -> bool:
    """Gives whether the node is new to the message's set."""
    before, bit = set_word(k, serial, node >> 6), 1 << (node & 63)
    k.node_sets[serial & (k.messages.size - 1), node >> 6] = before | bit
    return before & bit == 0
