"""Joins the channels on which an operator's replicas feed one input."""

from collections import defaultdict
from collections.abc import Callable

from dcep.cep.buffer import NO_PROGRESS, Channel, Parcel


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
