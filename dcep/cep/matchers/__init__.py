"""What each kind of operator does with events that come in order of event time."""

from dcep.cep.matchers.base import Discard, Matcher
from dcep.cep.matchers.joins import Either, Overlap, Pair
from dcep.cep.matchers.leaves import Aggregator, Block
from dcep.cep.matchers.sequence import Sequence
from dcep.cep.operators import Operator

_BY_KIND: dict[str, type[Matcher]] = {
    "leaf": Block,
    "aggregate": Aggregator,
    "and": Pair,
    "overlap": Overlap,
    "then": Sequence,
    "or": Either,
}


def matcher_for(operator: Operator, discard: Discard, readings: int) -> Matcher:
    """The number of `readings` in all only sets its limits."""
    return _BY_KIND[operator.kind](operator, discard, readings)
