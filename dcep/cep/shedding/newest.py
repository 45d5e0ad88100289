"""The event that has just come."""

from collections.abc import Sequence

from dcep.cep.policies import Sheddable
from dcep.core.randomness import Stream


def victim(candidates: Sequence[Sheddable], random: Stream) -> int:
    return len(candidates) - 1
