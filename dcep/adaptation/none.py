"""Operators stay where they were first placed."""

from dcep.adaptation.base import Adaptation


class NoAdaptation(Adaptation):
    pass
