"""What a routing protocol has put in a packet."""

import pickle
from numbers import Integral
from typing import Any, NamedTuple

from dcep.net.packing import packed


class Sealed(NamedTuple):
    """Content as it was when it was sent. Each receiver gets its own, unless nobody can change it."""

    size: int
    value: Any
    pickled: bool

    def opened(self) -> Any:
        return pickle.loads(self.value) if self.pickled else self.value


def sealed(content: Any, most_bytes: int, size: int | None = None) -> Sealed:
    """`size` stands in for the one that it would count."""
    content, counted = packed(content)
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
