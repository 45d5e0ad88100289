"""What a routing protocol may put in a packet, and what that costs."""

import pickle
from numbers import Integral, Real
from typing import Any, NamedTuple

NUMBER_BYTES = 4  # also of an address


def size_of(value: Any) -> int:
    kind = type(value)
    if kind is int or kind is float:
        return NUMBER_BYTES
    if isinstance(value, tuple | list | set | frozenset):
        return sum(map(size_of, value))
    if value is None:
        return 0
    if isinstance(value, dict):
        return sum(map(size_of, value)) + sum(map(size_of, value.values()))
    if isinstance(value, str | bytes):
        return len(value.encode() if isinstance(value, str) else value)
    if isinstance(value, Real):
        return 1 if kind is bool else NUMBER_BYTES
    raise TypeError(f"a packet may hold numbers, text, tuples, lists, sets and dicts, not {kind.__name__}")


class Sealed(NamedTuple):
    """Content as it was when it was sent. Each receiver gets its own, unless nobody can change it."""

    size: int
    value: Any
    pickled: bool

    def opened(self) -> Any:
        return pickle.loads(self.value) if self.pickled else self.value


def sealed(content: Any, most_bytes: int, size: int | None = None) -> Sealed:
    """`size` stands in for the one that it would count."""
    counted = size_of(content)
    if size is not None and not (isinstance(size, Integral) and size > 0):
        raise ValueError(f"expected a size of at least one whole byte, found {size!r:.60}")
    size = counted if size is None else int(size)
    if size > most_bytes:
        raise ValueError(f"{size:,} bytes are more than the {most_bytes:,} that fit")
    try:
        hash(content)
    except TypeError:
        try:
            return Sealed(size, pickle.dumps(content), True)
        except (pickle.PicklingError, AttributeError) as error:  # such as a defaultdict's lambda
            raise TypeError(f"a packet cannot hold this: {error}") from None
    return Sealed(size, content, False)


NOTHING = Sealed(0, None, False)
