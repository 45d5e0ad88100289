"""Splits a pattern into a tree of operators, and gives each part of `where` its lowest place."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator

from dcep.cep.conditions import Condition, all_of, as_filter, attributes_in, conjuncts, owners
from dcep.cep.connectives import QueryOperator
from dcep.cep.limits import MAX_LEVELS
from dcep.cep.names import Part
from dcep.cep.operators import Input, Operator, Role, Rules, Tree, has_plug_ins, parts
from dcep.cep.parser import NEGATION_HINT, marked, parse
from dcep.cep.patterns import (
    Absent,
    Atom,
    Chain,
    Connective,
    Fold,
    Labelled,
    Mistake,
    Pattern,
    Qualified,
    Repeated,
)
from dcep.core.files import identifier
from dcep.core.parts import source_behind
from dcep.core.settings import choices
from dcep.core.sources import source_of
from dcep.errors import InputError


@dataclass
class _Node:
    action: Atom | QueryOperator
    rules: Rules
    children: list["_Node"] = field(default_factory=list)
    role: Role = Role.PLAIN  # in its parent
    conditions: list[Condition] = field(default_factory=list)
    offers: dict[str, int] = field(default_factory=dict)  # the names that its events carry, with positions
    hides: dict[str, int] = field(default_factory=dict)  # those of negated events in it
    levels: int = 1
    group: tuple[str, ...] = ()  # the attributes that it adds to its parent's

    def knows(self) -> dict[str, int]:
        return self.offers | self.hides


class _Compiled(str):
    """A config's query that names plug-ins. It keeps those of its digests, even if a file is edited."""

    tree: Tree

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def compile_query(text: str) -> Tree:
    """With the plug-ins as they are now, unless the text is a config's."""
    if isinstance(text, _Compiled):
        return text.tree
    tree, named = _first_compiled(text)
    is_current = not any(source_behind(part) or source_of(part.GROUP, part.kind) for part in named)
    return tree if is_current else _compiled(text)


@lru_cache(maxsize=256)
def _first_compiled(text: str) -> tuple[Tree, set[Part]]:
    tree = _compiled(text)
    return tree, set(parts(tree))


def _compiled(text: str) -> Tree:
    try:
        root = _split(parse(text), Rules())
    except Mistake as mistake:
        raise InputError(marked(text, mistake)) from None
    operators: list[Operator] = []
    _flatten(root, frozenset(), (), operators)
    return tuple(operators)


def _split(pattern: Pattern, rules: Rules) -> _Node:
    match pattern:
        case Atom():
            return _Node(pattern, rules)
        case Labelled():
            return _labelled(_split(pattern.pattern, rules), pattern)
        case Qualified():
            node = _split(pattern.pattern, _narrowed(rules, pattern))
            return _conditioned(replace(node, group=pattern.group + node.group), pattern.condition)
        case Absent():
            raise Mistake(NEGATION_HINT, pattern.at)
        case Repeated():
            return _sequence((pattern,), rules)
        case Chain() if pattern.connective is Connective.THEN:
            return _sequence(pattern.parts, rules)
        case Fold():
            left = _split(pattern.first, rules)
            for connective, part in pattern.rest:
                left = _joined(connective, rules, [left, _split(part, rules)])
            return left
    middle = (len(pattern.parts) + 1) // 2
    halves = pattern.parts[:middle], pattern.parts[middle:]
    sides = [half[0] if len(half) == 1 else Chain(pattern.connective, half) for half in halves]
    return _joined(pattern.connective, rules, [_split(side, rules) for side in sides])


def _narrowed(rules: Rules, clauses: Qualified) -> Rules:
    selection = clauses.selection or rules.selection
    window_ns = rules.window_ns if clauses.window_ns is None else min(rules.window_ns, clauses.window_ns)
    return Rules(window_ns, selection, clauses.consumption or rules.consumption, selection)


def _sequence(steps: tuple[Pattern, ...], rules: Rules) -> _Node:
    """An operator reaches from one plain step to the next, with what is negated or repeated between."""
    for end in steps[0], steps[-1]:
        if isinstance(end, Absent):
            raise Mistake(NEGATION_HINT, end.at)
    open_steps: list[_Node] = []
    own = rules
    for step in steps:
        if isinstance(step, Absent):
            open_steps.append(replace(_split(step.pattern, rules), role=Role.ABSENT))
        elif at := _repetition_at(step):
            if any(node.role is Role.REPEATED for node in open_steps):
                raise Mistake("expected a plain step between two repetitions", at)
            node, selection = _repetition(step, rules)
            open_steps.append(replace(node, role=Role.REPEATED))
            own = rules._replace(repetition=selection)
        else:
            open_steps.append(_split(step, rules))
            if len(open_steps) > 1:
                open_steps, own = [_joined(Connective.THEN, own, open_steps)], rules
    return open_steps[0] if open_steps[-1].role is Role.PLAIN else _joined(Connective.THEN, own, open_steps)


def _repetition_at(step: Pattern) -> int | None:
    while isinstance(step, Labelled | Qualified):
        step = step.pattern
    return step.at if isinstance(step, Repeated) else None


def _repetition(step: Pattern, rules: Rules) -> tuple[_Node, str]:
    """What is repeated, and the selection among its repetitions."""
    if isinstance(step, Repeated):
        return _split(step.pattern, rules), rules.selection
    if isinstance(step, Labelled):
        node, selection = _repetition(step.pattern, rules)
        return _labelled(node, step), selection
    assert isinstance(step, Qualified)
    if step.window_ns is not None or step.consumption:
        raise Mistake("a repeated step has the window and the consumption of its sequence", step.at)
    if step.group:
        raise Mistake("a repeated step has the groups of its sequence; group that, or what repeats", step.at)
    node, selection = _repetition(step.pattern, _narrowed(rules, step))
    return _conditioned(node, step.condition), selection


def _joined(connective: QueryOperator, rules: Rules, children: list[_Node]) -> _Node:
    node = _Node(connective, rules, children, levels=1 + max(child.levels for child in children))
    if node.levels > MAX_LEVELS:
        raise InputError(f"the operator tree has more than {MAX_LEVELS} levels")
    for child in children:
        for name, at in child.knows().items():
            shared = connective is Connective.OR and name in node.offers and name in child.offers
            if name in node.knows() and not shared:
                raise Mistake(f"the name {name} is taken; only alternatives of | may share one", at)
        node.hides |= child.hides
        (node.hides if child.role is Role.ABSENT else node.offers).update(child.offers)
    return node


def _labelled(node: _Node, label: Labelled) -> _Node:
    if label.name in node.knows():
        raise Mistake(f"the name {label.name} is taken; only alternatives of | may share one", label.at)
    node.offers[label.name] = label.at
    for child in node.children:
        if child.role is not Role.ABSENT:
            _labelled(child, label)
    return node


def _conditioned(root: _Node, condition: Condition | None) -> _Node:
    for attribute in attributes_in(condition) if condition else ():
        if attribute.owner not in root.knows():
            known = choices(str(attribute.owner), root.knows()) if root.knows() else "name it with 'as'"
            raise Mistake(f"no event here is named {attribute.owner}; {known}", attribute.at)
    for part in conjuncts(condition) if condition else ():
        node, names = root, owners(part)
        while len(inner := [child for child in node.children if names & child.knows().keys()]) == 1:
            node = inner[0]
        if isinstance(node.action, Atom):
            node.action = replace(node.action, condition=all_of(node.action.condition, as_filter(part)))
            continue
        at = attributes_in(part)[0].at
        if any(names & child.hides.keys() for child in inner):
            raise Mistake("a negated event can be compared only with the steps up to the one after it", at)
        if sum(child.role is Role.ABSENT for child in inner) > 1:
            raise Mistake("expected a condition of its own for each negated event", at)
        node.conditions.append(part)
    return root


def _flatten(
    node: _Node, wanted: frozenset[str], around: tuple[str, ...], operators: list[Operator]
) -> Input:
    """Adds the node's subtree. Names that no operator above asks for are dropped."""
    first, asked = len(operators), wanted.union(*map(owners, node.conditions))
    group = tuple(dict.fromkeys(around + node.group))
    inputs, children = [], []
    for child in node.children:
        inputs.append(_flatten(child, asked, group, operators))
        children.append(len(operators) - 1)
    id = len(operators)
    for side, child_id in enumerate(children):
        operators[child_id] = replace(operators[child_id], parent=id, side=side)
    names, action = wanted.intersection(node.offers), node.action
    if isinstance(action, Atom):
        instant = action.count == 1 and not action.aggregate
    else:
        instant = action is Connective.OR and all(input.instant for input in inputs)
    operator = Operator(
        id,
        action,
        _that_apply(node),
        tuple(children),
        inputs=tuple(inputs) or (Input(),),
        conditions=tuple(node.conditions),
        names=() if children else tuple(sorted(names)),
        size=id - first + 1,
        level=node.levels,
        stateless=instant,
        group=group,
    )
    # A window means nothing to an event without duration.
    essence = replace(operator, rules=Rules()) if instant else operator
    signature = identifier(essence.written(operators[child].signature for child in children))
    operators.append(replace(operator, signature=signature))
    return Input(node.role, names, instant)


def _that_apply(node: _Node) -> Rules:
    """A block and `|` have no partners to select or to use up, and an aggregate none to select.

    An operator with a `step` does both in its own way.
    """
    if isinstance(node.action, Atom) and node.action.aggregate:
        return Rules(node.rules.window_ns, consumption=node.rules.consumption)
    if isinstance(node.action, Atom) or node.action is Connective.OR or node.action.has("step"):
        return Rules(node.rules.window_ns)
    return node.rules


def _well_formed(text: str) -> str:
    try:
        tree = compile_query(str(text))
    except InputError as error:
        raise ValueError(str(error)) from None
    if not has_plug_ins(tree):
        return text
    compiled = _Compiled(text)
    compiled.tree = tree
    return compiled


QueryText = Annotated[str, AfterValidator(_well_formed)]  # in a config
