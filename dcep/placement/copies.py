"""Which operators may run as a copy on each producer of one input, and whether that pays."""

from collections.abc import Mapping, Sequence

from dcep.cep.operators import Operator, Role
from dcep.cep.patterns import Connective
from dcep.cep.pulls import is_join
from dcep.core.readings import PRODUCER
from dcep.placement.rates import Rate


def splits(leaf: Operator) -> bool:
    """Whether each producer can make its own part of the leaf's events."""
    return leaf.stateless or PRODUCER in leaf.group


def may_copy(operator: Operator, side: int) -> bool:
    """Whether copies with one producer's part of that input, and all of the others, partition its matches.

    They do if each match has an event of that input, and one producer's events do nothing to another's.
    """
    roles, rules = [input.role for input in operator.inputs], operator.rules
    if not is_join(operator) or roles[side] is Role.ABSENT:
        return False
    if PRODUCER in operator.group:
        return True
    if roles[side] is Role.REPEATED:
        return False
    each, reuse = rules.selection == "each", rules.consumption == "reuse"
    if operator.action is not Connective.THEN:
        return each and reuse
    # A last step does the selecting, and a first one is selected. Neither may use up what another needs.
    return reuse if side else each and (reuse or Role.REPEATED not in roles)


def worth_copying(
    operators: Sequence[Operator], rates: Mapping[int, Rate], producers: Mapping[str, int]
) -> dict[int, int]:
    """By id, the side for `copied`. `operators` are whole subtrees, and `producers` counts each stream's.

    It takes all nodes to be equally far apart. A copy pays if its results, and its other inputs once for
    each producer, are fewer bytes than all its inputs once. With one producer, any operator may run there.
    """
    sides: dict[int, int] = {}
    counts: dict[int, int] = {}  # by operator that can run on producers: on how many
    for operator in operators:
        if operator.stream and (splits(operator) or producers[operator.stream] == 1):
            counts[operator.id] = producers[operator.stream]
        inputs = [rates[child].bytes_hz for child in operator.children]
        costs = [
            (rates[operator.id].bytes_hz + counts[child] * (sum(inputs) - inputs[side]), side)
            for side, child in enumerate(operator.children)
            if child in counts and (counts[child] == 1 or may_copy(operator, side))
        ]
        if costs and min(costs)[0] < sum(inputs):
            sides[operator.id] = side = min(costs)[1]
            counts[operator.id] = counts[operator.children[side]]
    return sides
