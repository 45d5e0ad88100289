"""Nothing is deactivated: an event that finds the memory full is lost."""

from dcep.middleware.components.activation.base import Activation, Candidate


class AlwaysOn(Activation):
    deactivates = False

    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        return ()
