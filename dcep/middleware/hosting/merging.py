"""Joins the channels on which an operator's replicas, or its successive instances, feed one input."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy

from dcep.cep.buffer import NO_PROGRESS, Channel, Parcel, Sightings
from dcep.middleware.messages import Lane


class Merger:
    """Any one whole channel will do, so the input progresses with its fastest replica."""

    def __init__(self, passes: Callable[[Parcel], bool]) -> None:
        self.passes = passes
        self._channels: defaultdict[int, Channel] = defaultdict(Channel)
        self._progress_ns = NO_PROGRESS
        self._sequence = 0

    def merged(self, replica: int, parcel: Parcel) -> Parcel:
        channel = self._channels[replica]
        channel.note(parcel.sequence, parcel.progress_ns)
        self._progress_ns = max(self._progress_ns, channel.progress_ns)
        self._sequence += 1
        return Parcel(self._sequence - 1, parcel.event, self._progress_ns, parcel.rank)


class Lanes:
    """An instance's progress counts once all has come that its forerunners had sent when it was copied."""

    def __init__(self) -> None:
        self._channels: defaultdict[int, Channel] = defaultdict(Channel)  # by the length of their lanes
        self._longest: Lane = ()
        self._whole = 0  # the newest instance whose progress counts
        self.seen = Sightings()
        self._sequence = 0

    def merged(self, lane: Lane, parcel: Parcel) -> Parcel:
        channels = self._channels
        channels[len(lane)].note(parcel.sequence, parcel.progress_ns)
        self._longest = max(self._longest, lane, key=len)
        while self._whole < len(self._longest) and channels[self._whole].next >= self._longest[self._whole]:
            self._whole += 1
        progress_ns = max(channels[number].progress_ns for number in range(self._whole + 1))
        self._sequence += 1
        return Parcel(self._sequence - 1, parcel.event, progress_ns, parcel.rank)

    def copy(self) -> "Lanes":
        return deepcopy(self, {id(self.seen): Sightings(self.seen)})
