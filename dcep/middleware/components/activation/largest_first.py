"""The operator that holds the most events gives way."""

from dcep.middleware.components.activation.base import Activation, Candidate


class LargestFirst(Activation):
    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        return candidate.events, candidate.query
