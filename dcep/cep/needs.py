"""What a query asks of its readings."""

from collections.abc import Iterator
from typing import NamedTuple

from dcep.cep.conditions import EQUALITIES, Arithmetic, Attribute, Comparison, Condition, Constant, walk
from dcep.cep.operators import Operator, Role, Tree
from dcep.cep.patterns import Atom, Connective, seconds_text

X, Y, RADIUS = LOCATION = "x", "y", "radius"


class Need(NamedTuple):
    stream: str
    key: str
    ordered: bool = False  # whether its size matters, and not just what it equals
    constant: Constant | None = None  # that it is compared with
    located: bool = False  # whether it is `<>` that asks

    @property
    def numeric(self) -> bool:
        """Whether text there would be a mistake."""
        return self.ordered or (self.constant is not None and not self.constant.quoted)


def needs(*trees: Tree) -> list[Need]:
    return [need for tree in trees for operator in tree for need in _needs(operator, tree)]


def _needs(operator: Operator, tree: Tree) -> Iterator[Need]:
    if isinstance(atom := operator.action, Atom):
        if atom.aggregate and atom.aggregate.key:
            yield Need(atom.stream, atom.aggregate.key, ordered=atom.aggregate.function != "count")
        for attribute, ordered, constant in _uses(atom.condition):
            yield Need(atom.stream, attribute.key, ordered, constant)
    for attribute, ordered, constant in (
        use for condition in operator.conditions for use in _uses(condition)
    ):
        for leaf in (tree[id] for id in operator.subtree):
            if leaf.stream and attribute.owner in leaf.names:
                yield Need(leaf.stream, attribute.key, ordered, constant)
    if operator.action is Connective.OVERLAP:
        for stream in _streams_behind(operator, tree):
            yield from (Need(stream, key, ordered=True, located=True) for key in LOCATION)


def _uses(condition: Condition | None) -> Iterator[tuple[Attribute, bool, Constant | None]]:
    for node in walk(condition) if condition else ():
        if isinstance(node, Arithmetic):
            yield from ((part, True, None) for part in node.parts if isinstance(part, Attribute))
        elif isinstance(node, Comparison):
            for part, other in node.parts, node.parts[::-1]:
                if isinstance(part, Attribute):
                    ordered = node.comparator not in EQUALITIES or isinstance(other, Arithmetic)
                    yield part, ordered, other if isinstance(other, Constant) else None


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
