"""What each kind of operator does with events that come in order of event time."""

from dcep.cep.limits import Budget, Limits
from dcep.cep.matchers.base import Discard, Matcher
from dcep.cep.matchers.groups import Grouped
from dcep.cep.matchers.joins import Either, Pair
from dcep.cep.matchers.leaves import Aggregator, Block
from dcep.cep.matchers.sequence import Sequence
from dcep.cep.matchers.steps import Stepper
from dcep.cep.operators import Operator
from dcep.cep.patterns import Atom

_BY_KIND: dict[str, type[Matcher]] = {"leaf": Block, "aggregate": Aggregator, "then": Sequence, "or": Either}


def matcher_for(operator: Operator, discard: Discard, limits: Limits) -> Matcher:
    steps = not isinstance(operator.action, Atom) and operator.action.has("step")
    kind, budget = _BY_KIND.get(operator.kind, Stepper if steps else Pair), Budget(operator, limits)
    return Grouped(operator, discard, budget, kind) if operator.group else kind(operator, discard, budget)
