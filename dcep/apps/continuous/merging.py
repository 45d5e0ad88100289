"""Joins the channels on which an operator's replicas, or its successive instances, feed one input."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from operator import attrgetter

from dcep.apps.runtime.messages import Lane, Replica
from dcep.cep.buffer import NO_PROGRESS, Channel, Sightings, StreamElement


class Replicas:
    """Any one whole channel will do, so their progress is that of the fastest."""

    def __init__(self) -> None:
        self.progress_ns = NO_PROGRESS
        self._channels: defaultdict[Replica, Channel] = defaultdict(Channel)
        self._latest: dict[int, Replica] = {}  # by number

    def note(self, replica: Replica, element: StreamElement) -> None:
        self._channels[replica].note(element)
        self._latest[replica.number] = max(replica, self._latest.get(replica.number, replica))
        if len(self._latest) == replica.of:  # what all of them lack will never come
            self.progress_ns = max(self.progress_ns, min(each.since_ns for each in self._latest.values()))
        for each in sorted(self._channels, key=attrgetter("since_ns")):
            if each.since_ns <= self.progress_ns:
                self.progress_ns = max(self.progress_ns, self._channels[each].progress_ns)


class Merger(Replicas):
    """Makes one channel of them."""

    def __init__(self, passes: Callable[[StreamElement], bool]) -> None:
        super().__init__()
        self.passes = passes
        self._sequence = 0

    def merged(self, replica: Replica, element: StreamElement) -> StreamElement:
        self.note(replica, element)
        self._sequence += 1
        return StreamElement(self._sequence - 1, element.event, self.progress_ns, element.rank)


class Lanes:
    """An instance's progress counts once all has come that its forerunners had sent when it was copied."""

    def __init__(self) -> None:
        self._channels: defaultdict[int, Channel] = defaultdict(Channel)  # by the length of their lanes
        self._longest: Lane = ()
        self._whole = 0  # the newest instance whose progress counts
        self.seen = Sightings()
        self._sequence = 0

    def merged(self, lane: Lane, element: StreamElement) -> StreamElement:
        channels = self._channels
        channels[len(lane)].note(element)
        self._longest = max(self._longest, lane, key=len)
        while self._whole < len(self._longest) and channels[self._whole].next >= self._longest[self._whole]:
            self._whole += 1
        progress_ns = max(channels[number].progress_ns for number in range(self._whole + 1))
        self._sequence += 1
        return StreamElement(self._sequence - 1, element.event, progress_ns, element.rank)

    def copy(self) -> "Lanes":
        return deepcopy(self, {id(self.seen): Sightings(self.seen)})
