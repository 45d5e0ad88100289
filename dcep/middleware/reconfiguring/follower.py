"""What every node does for a query that is reconfigured: it follows switches, and its sources report."""

from dcep.middleware.context import Context
from dcep.middleware.endpoint import Endpoint
from dcep.middleware.hosting.host import Host
from dcep.middleware.messages import Report, Switch
from dcep.middleware.placing.placer import Placer
from dcep.placement._mobility_classes import SAMPLE_NS, Neighbourhood


class Follower:
    def __init__(self, node: int, context: Context, endpoint: Endpoint, placer: Placer, host: Host) -> None:
        self._node = node
        self._context = context
        self._endpoint = endpoint
        self._placer = placer
        self._host = host
        self._latest: dict[int, Switch] = {}  # by query

    def follow(self, switch: Switch, also: frozenset[int] = frozenset()) -> None:
        """Passes it on to the nodes that have had the query's subscriptions from this one, and to `also`."""
        query, known = switch.query, self._latest.get(switch.query)
        if known and known.mode.number >= switch.mode.number:
            return
        self._latest[query] = switch
        self._endpoint.adopt(query, switch.mode)
        self._host.retire(query, switch.generation)
        for node in sorted((self._placer.informed[query] | also) - {self._node}):
            self._endpoint.send(node, switch)
        if not known and self._host.sources and switch.sink != self._node:
            self._observe(query, Neighbourhood(switch.window_ns), self._context.medium.now + switch.report_ns)

    def _observe(self, query: int, neighbourhood: Neighbourhood, report_ns: int) -> None:
        medium, switch = self._context.medium, self._latest[query]
        if switch.sink is None:
            return
        if self._node not in self._context.power.down:
            neighbourhood.sample(medium.now, medium.network.neighbours(self._node))
            if medium.now >= report_ns:
                report_ns = medium.now + switch.report_ns
                self._endpoint.send_once(switch.sink, Report(query, neighbourhood.observation(medium.now)))
        medium.meanwhile(SAMPLE_NS, self._observe, query, neighbourhood, report_ns)
