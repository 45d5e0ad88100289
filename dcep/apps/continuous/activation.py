"""Activation and deactivation: keeps a node's active operators within what its resources allow.

An operator that is not active keeps its state in the data store, where its tuples wait too.
"""

import math
from collections.abc import Iterable

from dcep.apps.continuous.pending import PendingStore
from dcep.apps.runtime.components import Candidate
from dcep.apps.runtime.messages import Key
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import HostedOperator
from dcep.cep.buffer import StreamElement
from dcep.cep.events import DiscardCause
from dcep.core.units import nanoseconds


class Activator(Agent):
    def __init__(
        self, messenger: Messenger, operators: dict[Key, HostedOperator], pending: PendingStore
    ) -> None:
        super().__init__(messenger)
        self._operators = operators
        self._pending = pending
        deployment, memory_bytes = self._deployment, self._node.memory_bytes
        self._policy, self._manager = deployment.parts.activation, deployment.parts.resource_manager
        event_bytes = deployment.settings.event_bytes + max(deployment.payload_bytes.values(), default=0)
        self._memory_events = math.inf if memory_bytes is None else memory_bytes / event_bytes
        self._on_battery = self._node.battery_j is not None
        self._seizures = 0  # faults that have taken all of the memory
        self._deactivated: dict[HostedOperator, None] = {}
        self._draining: set[HostedOperator] = set()
        self._waiting: set[HostedOperator] = set()  # for the processor, with tuples in the store
        self._timer_set = False
        self.idle = memory_bytes is None and not self._on_battery  # then no tuple need pass through here

    def deliver(self, hosted: HostedOperator, side: int, element: StreamElement) -> None:
        if self._node.down or not hosted.active or hosted.key in self._pending:
            self._pending.put(hosted.key, side, element)
            self._drain(hosted)
        elif self.idle or not self._policy.deactivates:
            self._feed(hosted, side, element)
        elif self._halted() or self._is_scarce(1):
            self._pending.put(hosted.key, side, element)
            self._drain(hosted)
        else:
            hosted.receive(side, element)

    def _feed(self, hosted: HostedOperator, side: int, element: StreamElement) -> None:
        """The event that fills the memory is the last to get in."""
        if element.event and not self.idle and (self._seizures or self._is_full()):
            hosted.receive(side, self._pending.emptied(hosted.key, element, DiscardCause.OUT_OF_MEMORY))
            hosted.expire()
        else:
            hosted.receive(side, element)

    def _active(self) -> list[HostedOperator]:
        return [hosted for hosted in self._operators.values() if hosted.active]

    def _busy(self) -> HostedOperator | None:
        return next((hosted for hosted in self._active() if hosted.busy), None)

    def _used(self) -> int:
        return sum(hosted.events() for hosted in self._active())

    def _is_full(self) -> bool:
        return self._used() >= self._memory_events

    def _is_scarce(self, more_events: int) -> bool:
        return self._manager.memory_is_scarce((self._used() + more_events) / self._memory_events)

    def _halted(self) -> bool:
        """Whether nothing at all should run."""
        if self._seizures or not self._on_battery:
            return bool(self._seizures)
        return self._manager.energy_is_scarce(self._node.battery_share(), self._node.clock.now)

    def _drain(self, hosted: HostedOperator) -> None:
        """Feeds an operator from the store. In scarcity it takes only what it awaits, which frees memory."""
        if hosted in self._draining or self._node.down:
            return
        self._draining.add(hosted)
        while hosted.active and (firsts := self._pending.firsts(hosted.key)):
            side = min(firsts, key=lambda side: (firsts[side].time_ns, side))
            if self._policy.deactivates and self._halted():
                self._deactivate_all()
                break
            if self._on_battery and hosted.busy:  # one at a time, lest a backlog overdraw it
                self._drain_later(hosted, hosted.cost_ns)
                break
            if self._policy.deactivates and self._is_scarce(1):
                if busy := self._busy():  # its work will free memory
                    self._drain_later(hosted, busy.cost_ns)
                    break
                if (awaited := hosted.awaited(firsts)) is None:
                    self._deactivate(self._victim(self._active()) or hosted)
                    continue
                side = awaited
                self._make_room(hosted)
            self._feed(hosted, side, self._pending.take(hosted.key, side))
        self._draining.remove(hosted)

    def _drain_later(self, hosted: HostedOperator, delay_ns: int) -> None:
        def go_on() -> None:
            self._waiting.remove(hosted)
            self._drain(hosted)

        if hosted not in self._waiting:
            self._waiting.add(hosted)
            self._node.clock.after(delay_ns, go_on)

    def _victim(self, candidates: Iterable[HostedOperator]) -> HostedOperator | None:
        holding = [hosted for hosted in candidates if hosted.events()]
        return max(
            holding, key=lambda each: self._policy.rank(Candidate(each.events(), each.key[0])), default=None
        )

    def _make_room(self, hosted: HostedOperator) -> None:
        while self._is_full() and (
            victim := self._victim(each for each in self._active() if each is not hosted)
        ):
            self._deactivate(victim)

    def _deactivate_all(self) -> None:
        for hosted in self._active():
            self._deactivate(hosted)

    def _deactivate(self, hosted: HostedOperator) -> None:
        hosted.pause()
        self._deactivated[hosted] = None
        self._node.log.row("activations", *hosted.whereabouts(), False)
        self._set_timer()

    def _set_timer(self) -> None:
        if self._deactivated and not self._timer_set:
            self._timer_set = True
            delay_ns = nanoseconds(self._deployment.parts.resources.retry_s)
            self._node.after(delay_ns, self._ring)

    def _ring(self) -> None:
        self._timer_set = False
        self._resume_those_that_can()
        self._set_timer()

    def _resume_those_that_can(self) -> None:
        """Parents first, ready for their children."""
        for hosted in sorted(self._deactivated, key=lambda each: each.key, reverse=True):
            if self._operators.get(hosted.key) is not hosted:
                del self._deactivated[hosted]
            elif not self._halted() and (not self._is_scarce(hosted.events() + 1) or self._is_due(hosted)):
                del self._deactivated[hosted]
                self._node.log.row("activations", *hosted.whereabouts(), True)
                hosted.active = True
                self._make_room(hosted)
                hosted.resume()
                self._drain(hosted)

    def _is_due(self, hosted: HostedOperator) -> bool:
        """For a turn, though memory is scarce: it can progress, and would interrupt nobody."""
        can_progress = hosted.has_work() or hosted.awaited(self._pending.firsts(hosted.key)) is not None
        return can_progress and not self._busy()

    def lose_memory(self) -> None:
        self.idle = False
        self._seizures += 1
        if self._policy.deactivates:
            self._deactivate_all()

    def regain_memory(self) -> None:
        self._seizures -= 1
        self._node.when_up(self._resume_those_that_can)

    def crash(self, loses_events: bool) -> None:
        self.idle = False
        for key in sorted(self._operators):
            self._operators[key].pause()
            if loses_events:
                self._operators[key].lose_events()
        if loses_events:
            self._pending.lose_events()

    def restart(self) -> None:
        for key in sorted(self._operators, reverse=True):
            hosted = self._operators[key]
            if hosted not in self._deactivated:
                self.resume(hosted)

    def resume(self, hosted: HostedOperator) -> None:
        hosted.resume()
        self._drain(hosted)
