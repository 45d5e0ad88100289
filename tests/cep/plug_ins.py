"""Functions, aggregates and operators that the tests write into a project."""

import shutil
from pathlib import Path
from textwrap import dedent, indent

from dcep.locations import TEMPLATE

BASES = {"function": "Function", "aggregate": "Aggregate", "operator": "QueryOperator"}

# Its sum of squares is exact.
RUNNING = """
exact = True

def compute(self, values):
    return sum(value * value for value in values)

def running(self):
    return Squares()
"""
SQUARES = """
class Squares:
    total = 0
    def add(self, value): self.total += value * value
    def remove(self, value): self.total -= value * value
    def result(self): return self.total
"""
# Each right event takes all the left ones before it, if there are two or more.
BATCH = """
def step(self, side, event, kept):
    if side == 0:
        kept[0].append(event)
    elif len(kept[0]) >= 2:
        yield [event, *kept[0]]
        kept[0].clear()
"""
BELOW = """
reads = ("value",)

def fits(self, left, right):
    return max(left.values("value")) < min(right.values("value"))
"""


def write(group, name, members, rest=""):
    """`members` begin on line 4."""
    path = Path("config", group, f"{name}.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    body = indent(dedent(members).strip(), "    ")
    head = f"import math, random, statistics, numpy, dcep\n\nclass Mine(dcep.{BASES[group]}):"
    path.write_text(f"{head}\n{body}\n{rest}")
    return path


def write_all():
    """With the examples of a new project."""
    for group in BASES:
        shutil.copytree(TEMPLATE / "config" / group, Path("config", group))
    write("aggregate", "squares", RUNNING, SQUARES)
    write("operator", "batch", BATCH)
    write("operator", "below", BELOW)
