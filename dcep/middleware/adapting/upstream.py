"""Upstream buffers, for `migration=rebuild`: a node keeps what it made until its consumers release it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping

from dcep.cep.events import Event
from dcep.middleware.components.migrations.rebuild import Rebuild
from dcep.middleware.context import Context
from dcep.middleware.hosting.host import Host
from dcep.middleware.hosting.outlet import Send
from dcep.middleware.messages import APPLICATION, Delivery, Key, Release
from dcep.middleware.wire import NUMBER_BYTES
from dcep.network.base import MAX_PAYLOAD_BYTES

IDS_PER_MESSAGE = MAX_PAYLOAD_BYTES // (2 * NUMBER_BYTES)


class Upstream:
    def __init__(self, node: int, context: Context, host: Host, post: Callable[..., None]) -> None:
        strategy = context.parts.migration
        self._node = node
        self._host = host
        self._post = post
        self._keeps = isinstance(strategy, Rebuild)
        self._batch = strategy.release_events if isinstance(strategy, Rebuild) else None
        self._made: Counter[int] = Counter()  # the buffer: how many consumers may still need each event
        self._makers: defaultdict[Key, dict[int, int]] = defaultdict(dict)  # of what an operator was given
        self._needed: Counter[Key] = Counter()  # how many of those it held at its last release

    def __len__(self) -> int:
        return len(self._made)

    def keeping(self, send: Send) -> Send:
        """For an outlet."""

        def keep_and_send(delivery: Delivery) -> None:
            if delivery.parcel.event and delivery.taps[0].port.operator != APPLICATION:
                self._made[delivery.parcel.event.id] += len(delivery.taps)
                delivery = delivery._replace(maker=self._node)
            send(delivery)

        return keep_and_send if self._keeps else send

    def has(self, id: int) -> bool:
        return id in self._made

    def release(self, release: Release) -> None:
        for id in release.events:
            self._made[id] -= 1
            if self._made[id] <= 0:
                del self._made[id]

    def forget(self) -> None:
        self._made.clear()

    def note(self, key: Key, event: Event, maker: int) -> None:
        """An operator here is about to get an event. Releases grow rarer as its state grows."""
        hosted = self._host.operators.get(key)
        if hosted and self._batch and len(self._makers[key]) >= 2 * self._needed[key] + self._batch:
            self._release_all_but(key, {each.id for each in (*hosted.held(), *self._host.shelf.events(key))})
        self._makers[key][event.id] = maker

    def hand_over(self, key: Key, held: Collection[int]) -> dict[int, int]:
        """The makers of the events that an operator leaves with."""
        if self._batch:
            self._release_all_but(key, held)
        return self._makers.pop(key, {})

    def take_over(self, key: Key, makers: Mapping[int, int]) -> None:
        self._makers[key] |= makers

    def _release_all_but(self, key: Key, held: Collection[int]) -> None:
        makers, done = self._makers[key], defaultdict(list)
        for id in [id for id in makers if id not in held]:
            done[makers.pop(id)].append(id)
        self._needed[key] = len(makers)
        for maker, ids in sorted(done.items()):
            for first in range(0, len(ids), IDS_PER_MESSAGE):
                self._post(maker, Release(key[0], key, tuple(ids[first : first + IDS_PER_MESSAGE])))
