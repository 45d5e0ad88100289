"""What a policy may send to another node, and what that costs."""

from numbers import Number
from typing import Any

from dcep.apps.runtime.messages import NUMBER_BYTES, operator_size
from dcep.cep.operators import Operator
from dcep.placement.problem import Problem

PART_BYTES = 3 * NUMBER_BYTES  # its parent, its pin and its cost


def packed(value: Any) -> tuple[Any, int]:
    """A copy, so that no two nodes share anything, and its size."""
    kind = type(value)
    if kind is int or kind is float:
        return value, NUMBER_BYTES
    if kind is tuple or kind is list:
        copies, size = [], 0
        for item in value:
            copy, more = packed(item)
            copies.append(copy)
            size += more
        return kind(copies), size
    if kind is dict:
        items, size = packed(list(value.items()))
        return dict(items), size
    if kind is Problem:
        return value, PART_BYTES * len(value.parts)
    if value is None or isinstance(value, Exception):
        return value, 0
    if isinstance(value, str):
        return value, len(value.encode())
    if isinstance(value, bytes):
        return value, len(value)
    if isinstance(value, Operator):
        return value, operator_size(value)
    if isinstance(value, Number):
        return value, NUMBER_BYTES * (2 if isinstance(value, complex) else 1)
    raise TypeError(
        f"a message may hold numbers, text, tuples, lists, dicts and the problem, not {kind.__name__}"
    )
