"""Queries are in order of priority: the operators of the last one give way."""

from dcep.middleware.components.activation.base import Activation, Candidate


class LastQueryFirst(Activation):
    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        return candidate.query, candidate.events
