"""Which inputs an operator can do without until it asks for them, and what it then asks for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.conditions import attributes_in
from dcep.cep.events import Event
from dcep.cep.operators import Operator, Role, Tree
from dcep.cep.patterns import Atom, Connective
from dcep.core.readings import Value
from dcep.core.units import NEVER


class Request(NamedTuple):
    """What an operator wants of an input. All times are event times.

    Requests for events form a chain, as each says all that is wanted on account of the times from
    `after_ns` to `until_ns`. So they may come in any order, twice, and from several replicas.
    """

    due_ns: int = NO_PROGRESS  # progress that is to be told as soon as it is reached
    lease_ns: int = NO_PROGRESS  # and from then on once an interval, until this
    after_ns: int = NO_PROGRESS
    until_ns: int = NO_PROGRESS
    triggers: tuple[Event, ...] = ()  # whose partners are wanted
    skipped: tuple[int, ...] = ()  # the times of which `|` has an event already
    open_ns: int = NO_PROGRESS  # all is wanted until then
    closes: bool = False  # whether that replaces what earlier requests said

    @property
    def is_for_events(self) -> bool:
        return self.until_ns > self.after_ns


class Chain:
    """Puts requests for events into their order."""

    def __init__(self) -> None:
        self.horizon_ns = NO_PROGRESS  # it has had all requests on account of the times until then
        self._early: list[Request] = []

    def take(self, request: Request) -> list[Request]:
        """Those that no longer wait."""
        early, found = sorted([*self._early, request], key=lambda each: each.after_ns), []
        for each in early:
            if each.after_ns > self.horizon_ns:
                break
            self.horizon_ns = max(self.horizon_ns, each.until_ns)
            found.append(each)
        self._early = early[len(found) :]
        return found


@dataclass(frozen=True, eq=False)
class Pull:
    """Each match of the operator has an event of the input `trigger`, and lies in that one's window."""

    operator: Operator
    trigger: int
    side: int  # that is pulled
    leaves: tuple[Operator, ...]  # below that side, whose events wait

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def is_direct(self) -> bool:
        """Or else other operators lie between it and the leaves."""
        return self.leaves[0].parent == self.operator.id

    @property
    def is_tested(self) -> bool:
        """Whether the leaf tests the operator's conditions and groups, too.

        An event that one trigger has passed over may then be sent for the next, behind the leaf's progress.
        Only an operator with two plain inputs can take it that late.
        """
        return (
            self.is_direct
            and is_pair(self.operator)
            and bool(self.operator.conditions or self.operator.group)
        )

    @property
    def before_ns(self) -> int:
        """How far a window reaches back from its trigger."""
        return 0 if self.operator.action is Connective.THEN and not self.trigger else self._window_ns

    @property
    def ahead_ns(self) -> int:
        """It goes a tick too far, so that the progress at its end lets the trigger expire."""
        return 0 if self.operator.action is Connective.THEN and self.trigger else self._window_ns + 1

    @property
    def _window_ns(self) -> int:
        return self.operator.rules.window_ns

    def window(self, trigger: Event) -> tuple[int, int]:
        """In which its partners end, inclusively."""
        return trigger.end_ns - self.before_ns, max(trigger.end_ns, trigger.start_ns + self.ahead_ns)

    def values(self, trigger: Event) -> list[Value | None]:
        """That a request carries for it."""
        if not self.is_tested:
            return []
        asked = {(each.owner, each.key) for part in self.operator.conditions for each in attributes_in(part)}
        named = trigger.named or {}
        own = [reading.attributes.get(key) for name, key in asked for reading in named.get(str(name), ())]
        return [*own, *(self.operator.group_of(trigger) or ())]


def is_join(operator: Operator) -> bool:
    """Whether each of its matches takes an event of every input that is not negated."""
    action = operator.action
    return not isinstance(action, Atom) and action is not Connective.OR and not action.has("step")


def is_pair(operator: Operator) -> bool:
    return is_join(operator) and [input.role for input in operator.inputs] == [Role.PLAIN] * 2


def pulls_of(operator: Operator, tree: Tree) -> Iterator[Pull]:
    """All that leave its matches as they are."""
    if not is_join(operator) or operator.rules.window_ns == NEVER:
        return
    ends = [end for end in sorted({0, len(operator.inputs) - 1}) if operator.inputs[end].role is Role.PLAIN]
    for side, child in enumerate(operator.children):
        below = [tree[id] for id in tree[child].subtree]
        inner = [each for each in below if not each.stream]
        if not inner or (all(map(_is_monotone, inner)) and not operator.group):
            leaves = tuple(each for each in below if each.stream)
            yield from (Pull(operator, end, side, leaves) for end in ends if end != side)


def _is_monotone(operator: Operator) -> bool:
    """Whether it finds a match just as well without the events that end before that one starts."""
    rules = operator.rules
    return operator.stateless or (
        is_pair(operator) and (rules.selection, rules.consumption) == ("each", "reuse")
    )
