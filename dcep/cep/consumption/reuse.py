"""An event may be matched again until its window has passed."""

from dcep.cep.policies import Match


def spends(match: Match, index: int) -> bool:
    return False
