"""The losses of a range query's range, whose histories and consumer log less than operators do."""

from dcep.analysis.explanation.attribution import Attribution
from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.drops import DropPoint
from dcep.analysis.explanation.graphs import APPLICATION
from dcep.core.units import NEVER


class RangeAttribution(Attribution):
    def _discarded(self, point: DropPoint) -> Loss:
        if point.discard == "superseded":
            text = "{item} was held or came only after the consumer had given up on its range."
            return self._late(point, text)
        return super()._discarded(point)

    def _removed(self, point: DropPoint, text: str) -> Loss:
        return self.at(point, Cause.UNSUBSCRIBED, text, self._behind_removal(point))

    def _untraced(self, point: DropPoint) -> Loss:
        return (
            self._outside(point) or self._not_asked_for(point) or self._unlogged(point) or self._unsent(point)
        )

    def _outside(self, point: DropPoint) -> Loss | None:
        graph, item = self._graph, point.item
        assert graph.computed
        if item.inputs:
            outside = point.operator == APPLICATION and item.start_ns < graph.asked_from_ns
        else:
            outside = not self._index.graphs.holds(graph.computed, item)
        text = "{item} lies outside the nearby range that was computed instead."
        return self.at(point, Cause.OTHER_RANGE, text) if outside else None

    def _not_asked_for(self, point: DropPoint) -> Loss | None:
        item, installed_ns = point.item, min(self._graph.hosts[point.operator].values(), default=NEVER)
        if item.inputs or (
            item.time_ns >= installed_ns and not self._delay_causes.lost_subscription(item.time_ns)
        ):
            return None
        text = "{item} was made on {node} before the range was asked for there, and no history sent it."
        asked = point._replace(time_ns=min(max(item.time_ns, installed_ns), self._topology.end_ns))
        return self.at(point, Cause.NOT_SUBSCRIBED, text, self._delay_causes.subscription(asked))

    def _unsent(self, point: DropPoint) -> Loss:
        """Histories and consumers take a channel in order, and log nothing of what waits behind a gap."""
        item, hosts = point.item, self._graph.hosts[point.operator]
        came = [
            each.destination
            for each in self._index.traces.of(item.id)
            if each.destination in hosts and each.arrived_ns is not None
        ]
        if came:
            waiting = point._replace(time_ns=self._topology.end_ns, node=came[-1] or 0)
            if behind := self._delay_causes.blockage(waiting):
                text = "{item} still waited on {node} for an earlier message."
                return self.at(waiting, Cause.UNDER_WAY, text, behind)
        if point.operator == APPLICATION:
            text = "{node} did not serve the consumer when it had {item}."
            obstacle = self._topology.obstacle(item.node, self._graph.sink, item.time_ns)
            return self.at(point, Cause.UNSUBSCRIBED, text, obstacle)
        text = "{item} was made on {node} while it did not feed {operator}."
        return self.at(point, Cause.NOT_SUBSCRIBED, text, self._delay_causes.subscription(point))
