"""A replica that has lost its events in a crash is silent, until a sibling has sent it the state.

The sibling answers once it has progressed past the crash, so that its state covers all that was lost.
The replica goes on from there with its own inputs, whose channels have survived.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from dcep.apps.continuous.messages import StatePiece, StateRefusal, StateRequest
from dcep.apps.runtime.messages import Key, piece_sizes
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import HostedOperator, Snapshot
from dcep.core.units import NEVER, nanoseconds


@dataclass(eq=False)
class _Need:
    after_ns: int  # the state must cover all events until then
    unasked: list[int]
    refused: set[int] = field(default_factory=set)
    begun: bool = False


@dataclass(eq=False)
class Donation:
    key: Key
    snapshot: Snapshot
    pieces: int = 0


class Recovery(Agent):
    def __init__(self, messenger: Messenger, operators: Mapping[Key, HostedOperator]) -> None:
        super().__init__(messenger)
        self._operators = operators
        self._needs: dict[Key, _Need] = {}
        self._lost_ns: dict[Key, int] = {}  # of tuples whose operator had not come yet
        self._requests: defaultdict[Key, dict[int, int]] = defaultdict(dict)  # times, by sibling
        self._arrived: Counter[Donation] = Counter()  # pieces
        messenger.on(StateRequest, self._hear_request)
        messenger.on(StateRefusal, self._hear_refusal)
        messenger.on(StatePiece, self._take)

    def crash(self, stored: list[Key]) -> None:
        now = self._node.clock.now
        self._lost_ns |= dict.fromkeys(stored, now)
        self._arrived.clear()
        for hosted in self._operators.values():
            self._silence(hosted, now)

    def installed(self, hosted: HostedOperator) -> None:
        if hosted.key in self._lost_ns:
            self._silence(hosted, self._lost_ns.pop(hosted.key))
            self._node.clock.after(0, self.begin)  # once the children that travel with it are here
        self._serve(hosted)

    def _silence(self, hosted: HostedOperator, after_ns: int) -> None:
        hosts, own = hosted.assignment.hosts, hosted.assignment.replica
        if len(hosts) > 1:
            hosted.silent = True
            self._needs[hosted.key] = _Need(after_ns, [*hosts[own + 1 :], *hosts[:own]])

    def begin(self) -> None:
        """Children first: a child that feeds this replica alone leaves a gap, which the state must cover."""
        for key, need in sorted(self._needs.items()):
            hosted = self._operators.get(key)
            if hosted and not need.begun and not any(each.silent for each in self._own_children(hosted)):
                need.begun = True
                need.after_ns = max([need.after_ns, *(each.since_ns for each in self._own_children(hosted))])
                self._ask_next(key, need)
                if self._deployment.buffer_ns < NEVER:  # such a query would rather be wrong than wait
                    self._node.after(
                        nanoseconds(self._deployment.settings.planning_s), self._recover, key, need, None
                    )

    def _own_children(self, hosted: HostedOperator) -> list[HostedOperator]:
        children = (self._operators.get(hosted.spec.key(id)) for id in hosted.operator.children)
        return [child for child in children if child and child.assignment.alone]

    def _ask_next(self, key: Key, need: _Need) -> None:
        if self._needs.get(key) is need and need.unasked:
            self._messenger.send(need.unasked.pop(0), StateRequest(key[0], key, need.after_ns))
            self._node.after(nanoseconds(self._deployment.settings.answer_s), self._ask_next, key, need)

    def _hear_request(self, request: StateRequest, sibling: int) -> None:
        query, key, after_ns = request
        self._requests[key][sibling] = max(after_ns, self._requests[key].get(sibling, 0))
        if key in self._needs:
            self._messenger.send(sibling, StateRefusal(query, key))
        elif key in self._operators:
            self._serve(self._operators[key])

    def _asking(self, key: Key) -> _Need | None:
        need = self._needs.get(key)
        return need if need and need.begun and key in self._operators else None

    def _hear_refusal(self, refusal: StateRefusal, sibling: int) -> None:
        """With no whole replica left, the first goes on empty, and the others follow it."""
        if need := self._asking(refusal.key):
            need.refused.add(sibling)
            assignment = self._operators[refusal.key].assignment
            if len(need.refused) == len(assignment.hosts) - 1 and not assignment.replica:
                self._recover(refusal.key, need, None)

    def _take(self, piece: StatePiece, sibling: int) -> None:
        donation: Donation = piece.of
        if not (need := self._asking(donation.key)):
            return
        if not piece.intact:  # the sibling has crashed too
            self._messenger.send(sibling, StateRequest(piece.query, donation.key, need.after_ns))
            return
        self._arrived[donation] += 1
        if self._arrived[donation] == donation.pieces and self._covers(
            donation.snapshot.time_ns, need.after_ns
        ):
            self._recover(donation.key, need, donation.snapshot)

    def _covers(self, time_ns: int, after_ns: int) -> bool:
        """With a finite buffer, progress may never come, and any state is better than none."""
        return time_ns >= after_ns or self._deployment.buffer_ns < NEVER

    def _recover(self, key: Key, need: _Need, snapshot: Snapshot | None) -> None:
        if self._needs.get(key) is need and (hosted := self._operators.get(key)):
            del self._needs[key]
            hosted.recover(snapshot)
            self._serve(hosted)
            self.begin()

    def _serve(self, hosted: HostedOperator) -> None:
        requests = self._requests[hosted.key]
        for sibling, after_ns in list(requests.items()):
            if hosted.active and not hosted.silent and self._covers(hosted.released_ns, after_ns):
                del requests[sibling]
                self._donate(hosted, sibling)
        hosted.after_progress = partial(self._serve, hosted) if requests else None

    def _donate(self, hosted: HostedOperator, sibling: int) -> None:
        deployment, donation = self._deployment, Donation(hosted.key, hosted.snapshot())
        fixed_bytes = deployment.settings.subscription_bytes + deployment.parts.migration.state_bytes
        sizes = piece_sizes(fixed_bytes + sum(map(deployment.size_of, donation.snapshot.events())))
        donation.pieces = len(sizes)
        for size in sizes:
            self._messenger.send(sibling, StatePiece(hosted.spec.query, donation, size))
