"""An operator's side of a pull: it asks for its triggers' partners, and learns whether that pays."""

import math
from collections import deque
from dataclasses import dataclass

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import NUMBER_BYTES, PIECE_BYTES
from dcep.apps.runtime.regime import Regime
from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.events import Event
from dcep.cep.gates import Fit
from dcep.cep.pulls import Pull, Request
from dcep.core.units import NEVER, SECOND
from dcep.net.packing import packed
from dcep.placement.communication import share_pulled
from dcep.placement.rates import Rate, pair_passing

HALF_LIFE_S = 120  # of what it has counted
DECLARED_S = 5
SAMPLES, MAX_TRIES = 8, 256  # of pushed events that it tests each trigger on, and in all
WORTH = 0.7  # of the cost of push, below which it begins to pull


def listed_bytes(request: Request, pull: Pull | None) -> int:
    """Two times and the predicate's values for each trigger, and a time for each that is skipped."""
    values = [pull.values(trigger) for trigger in request.triggers] if pull else []
    return NUMBER_BYTES * (2 * len(values) + len(request.skipped)) + packed(values)[1]


class Puller:
    def __init__(self, pull: Pull, active: bool) -> None:
        self.pull = pull
        self.active = active
        self.asked_ns = self.reach_ns = NO_PROGRESS  # its last horizon, and the end of all windows
        self.unasked: list[Event] = []  # triggers

    def note(self, trigger: Event) -> None:
        if self.active and trigger.end_ns > self.asked_ns:
            self.unasked.append(trigger)

    def switch(self, now_ns: int) -> Request:
        """From push to pull, or back. A trigger until now may have a window open, so all of those stay so."""
        self.active, self.unasked = not self.active, []
        until_ns = max(now_ns, self.asked_ns + 1)
        open_ns = until_ns + self.pull.ahead_ns if self.active else NEVER
        self.reach_ns = open_ns if self.active else self.reach_ns
        return self._chained(Request(until_ns=until_ns, open_ns=open_ns, closes=self.active))

    def request(self, known_ns: int, polls: bool) -> Request | None:
        """It has had all triggers until `known_ns`. A poll asks for the progress, even without any."""
        pull, triggers = self.pull, tuple(each for each in self.unasked if each.end_ns <= known_ns)
        if known_ns <= self.asked_ns or not (triggers or polls or known_ns == NEVER):
            return None
        self.unasked = [each for each in self.unasked if each.end_ns > known_ns]
        self.reach_ns = max([self.reach_ns, *(pull.window(each)[1] for each in triggers)])
        due_ns = NO_PROGRESS
        if known_ns < NEVER and (polls or pull.before_ns or not pull.ahead_ns):
            due_ns = known_ns if pull.is_tested else max(each.end_ns for each in triggers)
        request = Request(due_ns, due_ns, until_ns=known_ns, triggers=triggers)
        if listed_bytes(request, pull) > PIECE_BYTES:
            request = request._replace(triggers=(), open_ns=self.reach_ns)
        return self._chained(request)

    def _chained(self, request: Request) -> Request:
        after_ns, self.asked_ns = self.asked_ns, request.until_ns
        return request._replace(after_ns=after_ns)


@dataclass
class Count:
    """Of events, and of the time in which they would have been seen."""

    events: float
    seen_s: float
    until_ns: int

    @classmethod
    def declared(cls, rate: Rate, from_ns: int) -> "Count":
        """It is worth a few seconds of counting, and at most one event."""
        seen_s = DECLARED_S / max(1, rate.events_hz * DECLARED_S)
        return cls(rate.events_hz * seen_s, seen_s, from_ns)

    def advance(self, time_ns: int, share: float = 1) -> None:
        if time_ns > self.until_ns:
            span_s, self.until_ns = (time_ns - self.until_ns) / SECOND, time_ns
            kept = 0.5 ** min(span_s / HALF_LIFE_S, 10)
            self.events, self.seen_s = self.events * kept, (self.seen_s + span_s * share) * kept

    def hz(self, deviations: int = 0) -> float:
        return max(0, self.events + deviations * math.sqrt(self.events + 1)) / self.seen_s


class Learner:
    """Of one pull of a leaf: the two rates, and how many pairs pass the test."""

    def __init__(self, pull: Pull, regime: Regime, deployment: Deployment, from_ns: int) -> None:
        producers = deployment.roles.producers_of(str(pull.leaves[0].stream))
        self._pull, self._tariff = pull, deployment.tariff.among(len(producers))
        trigger, pulled = (regime.rates[pull.operator.children[side]] for side in (pull.trigger, pull.side))
        self._event_bytes = pulled.event_bytes
        self._triggers, self._pulled = Count.declared(trigger, from_ns), Count.declared(pulled, from_ns)
        self._fit, self._recent = Fit(pull), deque[Event](maxlen=SAMPLES)
        self._passed, self._tries = 2 * pair_passing(pull.operator, deployment.parts.objective), 2

    def note(self, side: int, event: Event, pulling: bool) -> None:
        if side == self._pull.side:
            self._pulled.events += 1
            if not pulling:  # or else it has been chosen to fit
                self._recent.append(event)
        elif side == self._pull.trigger:
            self._triggers.events += 1
            for other in self._recent if self._pull.is_tested and self._tries < MAX_TRIES else ():
                self._passed, self._tries = self._passed + self._fit(event, other), self._tries + 1

    def pays(self, pulling: bool, triggers_ns: int, pulled_ns: int) -> bool:
        """Each input has been counted until that time. In doubt, it keeps to what it does."""
        pull, passing = self._pull, self._passed / self._tries
        self._triggers.advance(triggers_ns)
        if pulling:
            self._pulled.advance(triggers_ns, share_pulled(pull, self._triggers.hz(), passing))
        else:
            self._pulled.advance(pulled_ns)
        doubt = -1 if pulling else 1
        pulled = Rate(self._pulled.hz(-doubt), self._event_bytes)
        cost = self._tariff.pulling(pull, self._triggers.hz(doubt), pulled, passing)
        return cost < self._tariff.pushing(pulled) * (1 if pulling else WORTH)
