"""An event that was matched is used up."""

from dcep.cep.policies import Match


def spends(match: Match, index: int) -> bool:
    return True
