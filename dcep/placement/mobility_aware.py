"""Our own policy. docs/mobility_aware.md describes it, and what each of its ideas buys."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, Thrift, View, at_source, host


class MobilityAware(Policy, kind="mobility_aware"):
    """Operators run on sources and the sink, which a query needs anyway, and send as little as they can."""

    anchors: bool = True  # whether operators join their inputs where that saves; false keeps them on the sink
    asks: bool = True  # whether watermarks are sent only on request
    eager: bool = True  # whether an event is matched as soon as nothing can change the outcome
    skips: bool = True  # whether an input of `|` that only repeats another leaves those events out
    bundles: bool = True  # whether events wait for each other while a path is broken or slow
    routes_first: bool = True  # whether a message is carried only if no route takes it

    @property
    def thrift(self) -> Thrift:
        return Thrift(True, self.asks, self.eager, self.skips, self.bundles, self.routes_first)

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        return {
            each.id: at_source(each, view.source(each.stream)) if each.stream else host(view.node)
            for each in operators
        }
