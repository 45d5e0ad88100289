"""A query evaluated on a file's whole columns, which is far quicker than event by event.

It finds what the matchers do, in their order, or else raises `Unsuited` and leaves the query to them.

readings    all of them as columns, and conditions on those     batches     an operator's events as columns
leaves      filters, blocks and aggregates                      joins       the connectives
search      who takes which partner                             estimates   conditions that mix two steps
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dcep.cep.columnar.batches import Batch
from dcep.cep.columnar.joins import combined
from dcep.cep.columnar.leaves import leaf
from dcep.cep.columnar.readings import Columns, Integers, Unsuited, distinct
from dcep.cep.conditions import Attribute, attributes_in
from dcep.cep.events import GroupKey
from dcep.cep.limits import Budget, Limits
from dcep.cep.operators import Operator, Role, Tree, atoms, has_plug_ins
from dcep.cep.patterns import Atom, Connective

LISTED_IDS = 250_000  # about so many at a time


class Found(NamedTuple):
    """Matches, in order."""

    start_ns: Integers
    end_ns: Integers
    groups: list[GroupKey]
    group: Integers  # an index into those
    fewest_ids: int  # that they have together
    ids: Iterator[tuple[Integers, Integers]]  # in pieces, sorted: a match, and a reading of it


def matches(tree: Tree, columns: Columns, limits: Limits) -> Found:
    asked = ((each, part) for each in tree for test in each.conditions for part in attributes_in(test))
    if has_plug_ins(tree) or not all(_is_uniform(tree, operator, part) for operator, part in asked):
        raise Unsuited
    batches: dict[int, Batch] = {}
    for operator in tree:
        budget, inputs = Budget(operator, limits), [batches.pop(child) for child in operator.children]
        batches[operator.id] = (
            combined(operator, inputs, columns, budget) if inputs else leaf(operator, columns, budget)
        )
    found, keys = batches[operator.id], operator.group
    firsts, group = distinct(columns.keys(keys, found.last))
    groups = [tuple(columns.value(key, reading) for key in keys) for reading in found.last[firsts].tolist()]
    fewest = int(found.sizes.sum()) // len(atoms(tree))  # as every leaf may have taken the same
    return Found(found.start_ns, found.end_ns, groups, group, fewest, _listed(found))


def _is_uniform(tree: Tree, operator: Operator, attribute: Attribute, asks: bool = True) -> bool:
    """Whether the readings of that name agree in it, within each event that the operator tests or makes."""
    if attribute.key in operator.group:
        return True
    if isinstance(atom := operator.action, Atom):
        return atom.count == 1 and not atom.aggregate
    inputs = zip(operator.inputs, operator.children, strict=True)
    own = [(input.role, tree[child]) for input, child in inputs if attribute.owner in input.names]
    if len(own) > 1 and operator.action is not Connective.OR:
        return False
    return all(
        (asks or role is not Role.REPEATED) and _is_uniform(tree, child, attribute, asks=False)
        for role, child in own
    )


def _listed(found: Batch) -> Iterator[tuple[Integers, Integers]]:
    cuts = np.flatnonzero(np.diff(np.cumsum(found.sizes) // LISTED_IDS)) + 1
    for at in np.split(np.arange(found.length), cuts):
        pairs = np.sort(np.concatenate(list(found.ids(at, at << 32))))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # a row that two leaves took is listed once
        yield pairs >> 32, pairs & (2**32 - 1)
