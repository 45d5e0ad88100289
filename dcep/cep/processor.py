"""An operator as it runs on a node: a tuple buffer in front of a matcher."""

from dcep.cep.buffer import Parcel, TupleBuffer
from dcep.cep.events import Cause
from dcep.cep.matchers import Discard, Match, matcher_for
from dcep.cep.patterns import Connective
from dcep.cep.splitting import Operator


class Processor:
    def __init__(self, operator: Operator, wait_ns: int, discard: Discard) -> None:
        self.buffer = TupleBuffer(len(operator.children) or 1, wait_ns)
        self._matcher = matcher_for(operator, discard)
        self._discard = discard
        self._fires_when_late = operator.action is Connective.OR

    def receive(self, side: int, parcel: Parcel, now_ns: int) -> list[Match]:
        if self.buffer.admit(side, parcel, now_ns):
            return self.wake(now_ns)
        assert parcel.event
        if self._fires_when_late:
            return self._matcher.feed(side, parcel.event) + self.wake(now_ns)
        self._discard(parcel.event, Cause.LATE)
        return self.wake(now_ns)  # it may have closed a gap, and so brought progress

    def wake(self, now_ns: int) -> list[Match]:
        matches = []
        for side, event in self.buffer.release(now_ns):
            matches += self._matcher.feed(side, event)
        return matches

    def close(self) -> None:
        """Accounts for the events that are still inside."""
        for event in self._matcher.partial():
            self._discard(event, Cause.STILL_PARTIAL)
        for event in self.buffer.held():
            self._discard(event, Cause.STILL_BUFFERED)
