"""What a plug-in may send to another node, and what that costs."""

from collections.abc import Callable
from copy import copy
from numbers import Number
from typing import Any

import numpy as np

NUMBER_BYTES = 4  # also of an address or an id
_WIDE = 1 << 64  # an integer from here on is a string of bits, such as a Bloom filter


def refuse(value: object) -> int:
    kind = type(value).__name__
    raise TypeError(f"a message may hold numbers, text, bytes, tuples, lists, sets and dicts, not {kind}")


def packed(value: Any, size_of_other: Callable[[Any], int] = refuse) -> tuple[Any, int]:
    """A copy, so that no two nodes share anything, and its size. Anything else must be immutable."""
    kind = type(value)
    if kind is float or (kind is int and -_WIDE < value < _WIDE):
        return value, NUMBER_BYTES
    if isinstance(value, (tuple, list, set, frozenset)):
        copies, size = [], 0
        for item in value:
            if type(item) is float or (type(item) is int and -_WIDE < item < _WIDE):  # spares most calls
                size += NUMBER_BYTES
            else:
                item, more = packed(item, size_of_other)
                size += more
            copies.append(item)
        return (kind(copies) if kind is tuple or kind is list else getattr(kind, "_make", kind)(copies)), size
    if value is None:
        return None, 0
    if isinstance(value, dict):
        keys, size = packed(list(value), size_of_other)
        values, more = packed(list(value.values()), size_of_other)
        if kind is dict:
            return dict(zip(keys, values, strict=True)), size + more
        same = copy(value)  # such as a Counter
        for key, each in zip(keys, values, strict=True):
            same[key] = each
        return same, size + more
    if isinstance(value, str | bytes):
        return value, len(value.encode() if isinstance(value, str) else value)
    if kind is int:
        return value, (value.bit_length() + 7) // 8
    if isinstance(value, Number | np.bool_):
        return value, NUMBER_BYTES * (2 if isinstance(value, complex) else 1)
    return value, size_of_other(value)
