"""The event that is least likely to complete a match; of equals, the one that has waited longest."""

from collections.abc import Sequence

from dcep.cep.policies import Sheddable
from dcep.core.randomness import Stream


def victim(candidates: Sequence[Sheddable], random: Stream) -> int:
    chances = [candidate.chance() for candidate in candidates]
    return chances.index(min(chances))
