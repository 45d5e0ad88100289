"""What models tell the log. `dcep.archive.schema` has each table's columns."""

from enum import IntEnum
from typing import Any, Protocol

from numpy.typing import NDArray


class Kind(IntEnum):
    """Of a message."""

    BEACON = 0  # these two are the network's own
    SUMMARY = 1
    SUBSCRIPTION = 2
    EVENT = 3
    MARKER = 4  # a watermark
    ACK = 5
    UNSUBSCRIPTION = 6
    RECONFIGURATION = 7
    PLACEMENT = 8  # a policy's protocol
    ADAPTATION = 9
    MIGRATION = 10
    ANNOUNCEMENT = 11  # of a proximity
    APPLICATION = 12  # a user's own
    REQUEST = 13  # for an input's events or progress


LINKS = "radio", "wired", "cellular"  # the kinds of link
RADIO, WIRED, CELLULAR = range(len(LINKS))
FAR_HOPS = 16  # by default, the most from a node without a cellular interface to its roadside unit

# A datagram's tag is the sum of its kind, so many QUERY, and a COPY for each that was sent before.
QUERY, COPY = 2**8, 2**28
NO_QUERY = COPY // QUERY - 1


def tag(kind: Kind, query: int) -> int:
    return kind + query * QUERY


class Log(Protocol):
    def row(self, table: str, *values: Any) -> None:
        """The table's columns, in order."""

    def hops(self, hops: NDArray[Any], receptions: NDArray[Any]) -> None: ...

    def stays(self, stays: NDArray[Any]) -> None: ...
