"""What a policy may send beside plain data: the problem, an operator, and a refusal."""

from typing import Any

from dcep.apps.runtime.messages import operator_size
from dcep.cep.operators import Operator
from dcep.net import packing
from dcep.placement.problem import Problem

PART_BYTES = 3 * packing.NUMBER_BYTES  # its parent, its pin and its cost


def packed(value: Any) -> tuple[Any, int]:
    return packing.packed(value, _size_of)


def _size_of(value: object) -> int:
    if isinstance(value, Problem):
        return PART_BYTES * len(value.parts)
    if isinstance(value, Operator):
        return operator_size(value)
    return 0 if isinstance(value, Exception) else packing.refuse(value)
