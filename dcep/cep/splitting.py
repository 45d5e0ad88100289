"""Splits a pattern into a tree of operators that can each run on another node."""

from dataclasses import dataclass, replace
from functools import lru_cache

from dcep.cep.parser import parse
from dcep.cep.patterns import Atom, Connective, Pattern, Within
from dcep.errors import InputError
from dcep.units import NEVER, SECOND

MAX_LEVELS = 64


@dataclass(frozen=True, slots=True)
class Operator:
    """A leaf reads a stream; any other operator combines its children."""

    id: int
    action: Atom | Connective
    window_ns: int = NEVER
    children: tuple[int, ...] = ()
    parent: int | None = None
    side: int = 0  # which of its parent's inputs it feeds

    @property
    def stream(self) -> str | None:
        return self.action.stream if isinstance(self.action, Atom) else None

    def __str__(self) -> str:
        text = f" {self.action} ".join(f"#{child}" for child in self.children) or str(self.action)
        return text if self.window_ns == NEVER else f"{text} within {self.window_ns / SECOND:.15g}s"


Tree = tuple[Operator, ...]  # indexed by id; children come before their parent, so the root is last


def split(pattern: Pattern) -> Tree:
    operators: list[Operator] = []
    levels: list[int] = []

    def add(action: Atom | Connective, window_ns: int, *children: int) -> int:
        id = len(operators)
        levels.append(1 + max((levels[child] for child in children), default=0))
        if levels[id] > MAX_LEVELS:
            raise InputError(f"the operator tree has more than {MAX_LEVELS} levels")
        for side, child in enumerate(children):
            operators[child] = replace(operators[child], parent=id, side=side)
        operators.append(Operator(id, action, window_ns, children))
        return id

    def visit(pattern: Pattern, window_ns: int) -> int:
        if isinstance(pattern, Within):
            return visit(pattern.pattern, min(window_ns, pattern.window_ns))
        if isinstance(pattern, Atom):
            return add(pattern, window_ns)
        if pattern.connective is not Connective.THEN:
            return balance(pattern.connective, pattern.parts, window_ns)
        left = visit(pattern.parts[0], window_ns)
        for part in pattern.parts[1:]:
            left = add(Connective.THEN, window_ns, left, visit(part, window_ns))
        return left

    def balance(connective: Connective, parts: tuple[Pattern, ...], window_ns: int) -> int:
        if len(parts) == 1:
            return visit(parts[0], window_ns)
        middle = (len(parts) + 1) // 2
        halves = [balance(connective, half, window_ns) for half in (parts[:middle], parts[middle:])]
        return add(connective, window_ns, *halves)

    visit(pattern, NEVER)
    return tuple(operators)


@lru_cache(maxsize=256)
def compile_query(text: str) -> Tree:
    return split(parse(text))


def atoms(tree: Tree) -> list[Atom]:
    return [operator.action for operator in tree if isinstance(operator.action, Atom)]


def streams(tree: Tree) -> list[str]:
    return sorted({atom.stream for atom in atoms(tree)})


def attributes_of(tree: Tree) -> list[str]:
    """Those that its filters test."""
    return sorted({comparison.attribute for atom in atoms(tree) for comparison in atom.comparisons()})
