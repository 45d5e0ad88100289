"""What a query asks of its readings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dcep.cep.conditions import EQUALITIES, Arithmetic, Attribute, Comparison, Condition, Constant, walk
from dcep.cep.operators import Operator, Role, Tree, streams
from dcep.cep.patterns import Atom, Connective, seconds_text
from dcep.core.readings import Need


@dataclass(frozen=True)
class QueryDemand:
    """The `Demand` of some queries."""

    trees: Sequence[Tree]

    @cached_property
    def streams(self) -> list[str]:
        return streams(*self.trees)

    @cached_property
    def needs(self) -> list[Need]:
        return needs(*self.trees)


def needs(*trees: Tree) -> list[Need]:
    return [need for tree in trees for operator in tree for need in _needs(operator, tree)]


def _needs(operator: Operator, tree: Tree) -> Iterator[Need]:
    if isinstance(atom := operator.action, Atom):
        if atom.aggregate and atom.aggregate.key:
            yield Need(atom.stream, atom.aggregate.key, ordered=not atom.aggregate.function.counts)
        yield from (Need(atom.stream, key) for key in operator.group)
        yield from (need._replace(stream=atom.stream) for _, need in _uses(atom.condition))
    for name, need in _uses(*operator.conditions):
        for leaf in (tree[id] for id in operator.subtree):
            if leaf.stream and name in leaf.names:
                yield need._replace(stream=leaf.stream)
    if not isinstance(own := operator.action, Atom) and (own.reads or own.reads_text):
        for stream in _streams_behind(operator, tree):
            yield from (Need(stream, key, True, located=own is Connective.OVERLAP) for key in own.reads)
            yield from (Need(stream, key) for key in own.reads_text)


def _uses(*conditions: Condition | None) -> Iterator[tuple[str | None, Need]]:
    """Each with the name of its event, and as yet without a stream."""
    for node in (node for condition in filter(None, conditions) for node in walk(condition)):
        if isinstance(node, Arithmetic):
            yield from ((p.owner, Need("", p.key, True)) for p in node.parts if isinstance(p, Attribute))
        elif isinstance(node, Comparison):
            for part, other in node.parts, node.parts[::-1]:
                if isinstance(part, Attribute):
                    ordered = node.comparator not in EQUALITIES or isinstance(other, Arithmetic)
                    value, quoted = (
                        (other.value, other.quoted) if isinstance(other, Constant) else (None, False)
                    )
                    yield part.owner, Need("", part.key, ordered, value, quoted)


def _streams_behind(operator: Operator, tree: Tree) -> Iterator[str]:
    if operator.stream:
        yield operator.stream
    for child, input in zip(operator.children, operator.inputs, strict=False):
        if input.role is not Role.ABSENT:
            yield from _streams_behind(tree[child], tree)


def surprises(tree: Tree) -> list[str]:
    """What is allowed, but seldom meant."""
    return [
        f"query: an aggregate spans its readings, so `{atom}` can match only "
        f"while they all lie within {seconds_text(operator.rules.window_ns)}"
        for operator in tree
        if isinstance(atom := operator.action, Atom)
        and atom.aggregate
        and (atom.aggregate.span_ns or 0) > operator.rules.window_ns
    ]
