"""The losses of a mobile query's range, whose histories and consumer log less than operators do."""

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.circuits import APPLICATION
from dcep.analysis.explanation.losses import Losses
from dcep.analysis.explanation.stops import Stop
from dcep.core.units import NEVER


class RangeLosses(Losses):
    def _discarded(self, stop: Stop) -> Loss:
        if stop.discard == "superseded":
            text = "{item} was held or came only after the consumer had given up on its range."
            return self._late(stop, text)
        return super()._discarded(stop)

    def _removed(self, stop: Stop, text: str) -> Loss:
        return self.at(stop, Cause.UNSUBSCRIBED, text, self._behind_removal(stop))

    def _untraced(self, stop: Stop) -> Loss:
        return self._outside(stop) or self._not_asked_for(stop) or self._unlogged(stop) or self._unsent(stop)

    def _outside(self, stop: Stop) -> Loss | None:
        circuit, item = self._circuit, stop.item
        assert circuit.computed
        if item.inputs:
            outside = stop.operator == APPLICATION and item.start_ns < circuit.asked_from_ns
        else:
            outside = not self._evidence.circuits.holds(circuit.computed, item)
        text = "{item} lies outside the nearby range that was computed instead."
        return self.at(stop, Cause.OTHER_RANGE, text) if outside else None

    def _not_asked_for(self, stop: Stop) -> Loss | None:
        item, installed_ns = stop.item, min(self._circuit.hosts[stop.operator].values(), default=NEVER)
        if item.inputs or (
            item.time_ns >= installed_ns and not self._holdups.lost_subscription(item.time_ns)
        ):
            return None
        text = "{item} was made on {node} before the range was asked for there, and no history sent it."
        asked = stop._replace(time_ns=min(max(item.time_ns, installed_ns), self._topology.end_ns))
        return self.at(stop, Cause.NOT_SUBSCRIBED, text, self._holdups.subscription(asked))

    def _unsent(self, stop: Stop) -> Loss:
        """Histories and consumers take a channel in order, and log nothing of what waits behind a gap."""
        item, hosts = stop.item, self._circuit.hosts[stop.operator]
        came = [
            each.destination
            for each in self._evidence.journeys.of(item.id)
            if each.destination in hosts and each.arrived_ns is not None
        ]
        if came:
            waiting = stop._replace(time_ns=self._topology.end_ns, node=came[-1] or 0)
            if behind := self._holdups.blockage(waiting):
                text = "{item} still waited on {node} for an earlier message."
                return self.at(waiting, Cause.UNDER_WAY, text, behind)
        if stop.operator == APPLICATION:
            text = "{node} did not serve the consumer when it had {item}."
            obstacle = self._topology.obstacle(item.node, self._circuit.sink, item.time_ns)
            return self.at(stop, Cause.UNSUBSCRIBED, text, obstacle)
        text = "{item} was made on {node} while it did not feed {operator}."
        return self.at(stop, Cause.NOT_SUBSCRIBED, text, self._holdups.subscription(stop))
