"""`A | B`"""

from dcep.cep.events import DiscardCause, Event
from dcep.cep.matchers.base import Matcher, Test
from dcep.cep.policies import Match
from dcep.core.units import NEVER


class Either(Matcher):
    """It remembers only its newest timestamp, so a late event always fires."""

    def prepare(self) -> None:
        self._test = Test(self.operator.conditions, self.budget) if self.operator.conditions else None
        self._newest_ns = -NEVER

    def feed(self, side: int, event: Event) -> list[Match]:
        if self._test:
            self.budget.earn()
            if not self._test(event):
                self.discard(event, DiscardCause.FILTERED)
                return []
        if event.end_ns == self._newest_ns:
            self.discard(event, DiscardCause.MERGED)
            return []
        self._newest_ns = max(self._newest_ns, event.end_ns)
        return [(event,)]
