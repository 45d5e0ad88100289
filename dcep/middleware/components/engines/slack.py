"""No markers: each level of the tree assumes that nothing takes longer than `buffer_s` to reach it."""

import math

from dcep.cep.buffer import Held, TupleBuffer
from dcep.cep.operators import Operator
from dcep.errors import InputError
from dcep.middleware.components.engines.base import Engine
from dcep.units import NEVER


class Slack(Engine):
    def buffer(self, operator: Operator, buffer_ns: int) -> TupleBuffer:
        return _SlackBuffer(operator, buffer_ns * operator.level)

    def needs_markers(self, buffer_ns: int) -> bool:
        return False

    def check(self, buffer_s: float) -> None:
        if math.isinf(buffer_s):
            raise InputError("buffer_s: cep=slack sends no markers, so an event could wait for ever")


class _SlackBuffer(TupleBuffer):
    def __init__(self, operator: Operator, slack_ns: int) -> None:
        super().__init__(len(operator.inputs), NEVER, operator.takes_late)
        self._slack_ns = slack_ns

    def release(self, now_ns: int) -> list[Held]:
        self.progress_ns = max(self.progress_ns, now_ns - self._slack_ns)
        return super().release(now_ns)

    @property
    def deadline_ns(self) -> int:
        return self.held[0].end_ns + self._slack_ns if self.held else NEVER
