"""An event waits until every input has told of progress past it, or for `buffer_s`."""

from dcep.cep.buffer import TupleBuffer
from dcep.cep.operators import Operator
from dcep.middleware.components.engines.base import Engine


class Progress(Engine):
    def buffer(self, operator: Operator, buffer_ns: int) -> TupleBuffer:
        return TupleBuffer(len(operator.inputs), buffer_ns, operator.takes_late)

    def needs_markers(self, buffer_ns: int) -> bool:
        return buffer_ns > 0
