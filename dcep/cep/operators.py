"""The operator tree: a query in parts that can each run on another node."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from dcep.cep.conditions import Arithmetic, Condition, all_of, walk
from dcep.cep.connectives import QueryOperator
from dcep.cep.events import Event, GroupKey
from dcep.cep.names import Part
from dcep.cep.patterns import Atom, Connective, seconds_text
from dcep.core.blame import among
from dcep.core.parts import sources_behind, suspects
from dcep.core.readings import Reading
from dcep.core.units import NEVER


class Role(StrEnum):
    """Of an operator's input, with how it is written."""

    PLAIN = "{}"
    ABSENT = "!{}"
    REPEATED = "{}+"


class Input(NamedTuple):
    role: Role = Role.PLAIN
    names: frozenset[str] = frozenset()  # those that its events may carry
    instant: bool = False  # whether its events always start when they end
    backfilled: bool = False  # whether it is a leaf's, whose events may be pulled after later ones


class Rules(NamedTuple):
    window_ns: int = NEVER
    selection: str = "first"
    consumption: str = "consume"
    repetition: str = "first"  # the selection among repetitions


@dataclass(frozen=True, slots=True)
class Operator:
    """A leaf reads a stream; any other operator combines its children."""

    id: int
    action: Atom | QueryOperator
    rules: Rules = Rules()  # noqa: RUF009
    children: tuple[int, ...] = ()
    parent: int | None = None
    side: int = 0  # which of its parent's inputs it feeds
    inputs: tuple[Input, ...] = (Input(),)  # one per child; a leaf's is its stream
    conditions: tuple[Condition, ...] = ()  # the parts of `where` that it tests
    names: tuple[str, ...] = ()  # that a leaf gives its readings
    size: int = 1  # its subtree has the ids from id - size + 1 to id
    level: int = 1  # that of a leaf; any other is one above its highest child
    signature: str = ""  # equal for equal subtrees, in any query
    stateless: bool = False  # whether nothing in its subtree remembers earlier readings
    group: tuple[str, ...] = ()  # the attributes that it is grouped by, its parent's first

    @property
    def stream(self) -> str | None:
        return self.action.stream if isinstance(self.action, Atom) else None

    @property
    def kind(self) -> str:
        if isinstance(self.action, Atom):
            return "aggregate" if self.action.aggregate else "leaf"
        return self.action.kind

    @property
    def takes_late(self) -> bool:
        return self.action is Connective.OR

    @property
    def subtree(self) -> range:
        return range(self.id - self.size + 1, self.id + 1)

    def group_of(self, input: Event) -> GroupKey | None:
        """The group that an input belongs to. None for a reading that lacks one of the attributes."""
        return self._group_in(input.reading) if input.reading else input.group[: len(self.group)]

    def _group_in(self, reading: Reading) -> GroupKey | None:
        key: GroupKey = ()
        for attribute in self.group:
            value = reading.attributes.get(attribute)
            if value is None or value != value:  # NaN equals nothing
                return None
            key += (value,)
        return key

    def ignores(self, reading: Reading) -> bool:
        """Whether a producer may keep that reading from this leaf, without changing any result."""
        atom = self.action
        return isinstance(atom, Atom) and (
            atom.ignores(reading.attributes) or self._group_in(reading) is None
        )

    def parts(self) -> Iterator[Part]:
        """Those that it has by name."""
        conditions = list(self.conditions)
        if isinstance(self.action, Atom):
            conditions += filter(None, [self.action.condition])
            if self.action.aggregate:
                yield self.action.aggregate.function
        elif not self.action.SIGN:
            yield self.action
        for node in (node for condition in conditions for node in walk(condition)):
            if isinstance(node, Arithmetic) and node.function:
                yield node.function

    def written(self, children: Iterable[str]) -> str:
        """In the query language, given its children. Clauses at their default are left out."""
        steps = [input.role.format(child) for input, child in zip(self.inputs, children, strict=False)]
        rules, default = self.rules, Rules()
        repeats = any(input.role is Role.REPEATED for input in self.inputs)
        clauses = {
            f"as {', '.join(self.names)}": self.names,
            f"where {all_of(*self.conditions)}": self.conditions,
            f"within {seconds_text(rules.window_ns)}": rules.window_ns != NEVER,
            f"select {rules.selection}": rules.selection != default.selection,
            f"(+ select {rules.repetition})": repeats and rules.repetition != rules.selection,
            rules.consumption: rules.consumption != default.consumption,
            f"group by {', '.join(self.group)}": self.group,
        }
        pattern = f" {self.action} ".join(steps) or str(self.action)
        return " ".join([pattern, *(clause for clause, shown in clauses.items() if shown)])

    def __str__(self) -> str:
        return self.written(f"#{child}" for child in self.children)


Tree = tuple[Operator, ...]  # indexed by id; children come before their parent, so the root is last


def by_filter(leaves: Iterable[Operator]) -> list[list[Operator]]:
    """Those together that ignore the same readings."""
    alike: dict[object, list[Operator]] = {}
    for leaf in leaves:
        alike.setdefault((str(leaf.action), leaf.group), []).append(leaf)
    return list(alike.values())


def atoms(tree: Iterable[Operator]) -> list[Atom]:
    return [operator.action for operator in tree if isinstance(operator.action, Atom)]


def parts(tree: Iterable[Operator]) -> Iterator[Part]:
    return (part for operator in tree for part in operator.parts())


def has_plug_ins(tree: Iterable[Operator]) -> bool:
    return bool(sources_behind(parts(tree)))


def blaming(tree: Iterable[Operator]) -> AbstractContextManager[None]:
    """Around its evaluation, so that what a plug-in raises gets its file and line."""
    return among(suspects(sources_behind(parts(tree))))


def streams(*trees: Iterable[Operator]) -> list[str]:
    return sorted({atom.stream for tree in trees for atom in atoms(tree)})
