from collections import Counter, namedtuple

import numpy as np
import pytest

from dcep.net.packing import packed

Point = namedtuple("Point", "x y")


@pytest.mark.parametrize(
    ("value", "size"),
    [
        (Point(1.0, np.float64(2)), 8),
        ({"é": {np.int64(1), 2}, b"ab": None}, 2 + 8 + 2),
        (Counter("aab"), 2 * (1 + 4)),
        ([True, np.True_, 2**64 - 1], 12),
        (2**800 - 1, 100),
        ([2**800], 101),
    ],
)
def test_a_copy_is_equal_and_charged(value, size):
    copy, found = packed(value)
    assert (copy, type(copy), found) == (value, type(value), size)


def test_a_copy_shares_nothing_that_can_change():
    value = Point([{1}], Counter(a=[]))
    copy, _ = packed(value)
    value.x[0].add(2)
    value.y["a"].append(3)
    assert copy == ([{1}], {"a": []})
