"""Turns a query, its rates and the run's objective and constraints into a problem for a policy."""

from collections.abc import Mapping, Sequence
from functools import cache
from operator import truediv
from statistics import fmean
from typing import NamedTuple

from dcep.apps.runtime.deployment import Deployment, Flow, FlowKey, Flows
from dcep.apps.runtime.messages import QuerySpec, bare_size
from dcep.cep.operators import Operator, Tree, streams
from dcep.cep.patterns import Atom
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.placement.goals import Objective
from dcep.placement.problem import Part, Problem

TIE_BREAK = 1e-4  # the least weight of usage
LEAST_HOP_COST = 1e-7  # so that what is silent does not stray


class _Totals(NamedTuple):
    """Each term of the objective if every source were one hop from a node of speed 1 that ran everything."""

    usage: float
    delay: float
    energy: float
    load: float


class ProblemBuilder:
    def __init__(
        self, tree: Tree, spec: QuerySpec, sink: int, sources: Mapping[str, int], deployment: Deployment
    ) -> None:
        self._tree = tree
        self._pins = dict(spec.pins)
        self._sink = sink
        self._sources = sources
        self._deployment = deployment
        self._objective = deployment.parts.objective
        self._truth = deployment.truth.flows.get(spec.query) if deployment.truth else None
        self._cost_s = [deployment.parts.processing.cost_s(operator.kind) for operator in tree]
        self._streams = [streams(tree[id] for id in operator.subtree) for operator in tree]
        leaves = [sum(bool(tree[id].stream) for id in operator.subtree) for operator in tree]
        self._shares = [count / leaves[-1] for count in leaves]  # of the ways from a source, that pass it
        self.totals = self._totals_of(self._flows({}))

    def problem(self, measured_hz: Mapping[int | str, float]) -> Problem:
        flows, parts, labels = self._flows(measured_hz), list[Part](), self._deployment.roles.labels
        root = self._add(self._tree[-1], flows, parts)
        parts.append(Part(len(parts), (root,), None, 0, self._sink))
        parents = {input: part.id for part in parts for input in part.inputs}
        settings = self._deployment.parts
        return Problem(
            tuple(part._replace(parent=parents.get(part.id)) for part in parts),
            self._objective.hop_s,
            settings.constraints.delay_s,
            lambda node: settings.constraints.capacity_of(labels[node]),
            cache(lambda node: settings.processing.speed(labels, self._deployment.seed, node)),
            self._objective.prices.by_link if self._objective.prices else None,
            self._hop_cost(Flow(1 / MAX_PAYLOAD_BYTES, 1), 0),
        )

    def _flows(self, measured_hz: Mapping[int | str, float]) -> Flows:
        if self._truth is not None:
            return self._truth
        deployment, declared, flows = self._deployment, self._objective.declared_hz, dict[FlowKey, Flow]()

        def note(key: int | str, default_hz: float, own_streams: list[str]) -> None:
            events_hz = measured_hz.get(key, declared.get(str(key), default_hz))
            payload = max(deployment.payload_bytes.get(stream, 0) for stream in own_streams)
            flows[key] = Flow(events_hz, events_hz * (deployment.settings.event_bytes + payload))

        for stream in self._streams[-1]:
            producers = len(deployment.roles.producers.get(stream, [stream]))
            note(stream, producers * deployment.readings_hz(stream), [stream])
        for operator in self._tree:
            note(
                operator.id, _taken_hz(operator, flows) * self._passing(operator), self._streams[operator.id]
            )
        return flows

    def _passing(self, operator: Operator) -> float:
        atom = operator.action
        if not isinstance(atom, Atom):
            return self._objective.passing
        return (min(1, self._objective.passing) if atom.condition or atom.aggregate else 1) / atom.count

    def _totals_of(self, flows: Flows) -> _Totals:
        readings = [flows[operator.stream] for operator in self._tree if operator.stream]
        return _Totals(
            sum(flow.bytes_hz for flow in readings) or 1,
            self._objective.hop_s + sum(self._shares[each.id] * self._cost_s[each.id] for each in self._tree),
            sum(map(self._radio_w, readings)) + sum(self._processing_w(each, flows) for each in self._tree)
            or 1,
            sum(_taken_hz(operator, flows) for operator in self._tree) or 1,
        )

    def _radio_w(self, flow: Flow) -> float:
        """At the standard's usual rate."""
        power, phy = self._deployment.parts.resources, self._deployment.phy
        busy = flow.events_hz * phy.FRAME_S + flow.bytes_hz * (8 / (phy.DATA_RATE * 1e6))
        return (power.sending_w + power.receiving_w) * busy

    def _processing_w(self, operator: Operator, flows: Flows) -> float:
        return (
            _taken_hz(operator, flows)
            * self._cost_s[operator.id]
            * self._deployment.parts.resources.processing_w
        )

    def _hop_cost(self, flow: Flow, share: float) -> float:
        weights, totals = self._objective, self.totals
        least = max(weights.usage, weights.delay, weights.energy, weights.load)
        return (
            max(weights.usage, TIE_BREAK * least) * flow.bytes_hz / totals.usage
            + weights.delay * share * weights.hop_s / totals.delay
            + weights.energy * self._radio_w(flow) / totals.energy
        ) or LEAST_HOP_COST * least

    def _filtered(self, leaf: Operator, stream: str, flows: Flows) -> list[tuple[int, Flow, float]]:
        """What each of many producers sends to a leaf, and its share of the ways. Oracles know all."""
        roles, atom = self._deployment.roles, leaf.action
        assert isinstance(atom, Atom)
        if self._truth is not None:
            sent = {node: flows[key] for node in roles.producers[stream] if (key := (leaf.id, node)) in flows}
        else:
            nodes = roles.planned_sources(stream)
            part = (
                min(1, self._objective.passing)
                if atom.condition and (atom.aggregate or atom.count == 1)
                else 1
            ) / len(nodes)
            sent = dict.fromkeys(nodes, Flow(flows[stream].events_hz * part, flows[stream].bytes_hz * part))
        sent = sent or {roles.contact(stream): Flow(0, 0)}
        return [(node, flow, self._shares[leaf.id] / len(sent)) for node, flow in sent.items()]

    def _add(self, top: Operator, flows: Flows, parts: list[Part]) -> int:
        """The part whose topmost operator that is, after its inputs. Gives its id."""
        weights, totals = self._objective, self.totals
        members, inputs, busy_s = [top], [], {top.id: self._cost_s[top.id]}
        for operator in members:
            if (stream := operator.stream) and stream not in self._sources:
                for node, flow, share in self._filtered(operator, stream, flows):
                    inputs.append(len(parts))
                    name = f"{stream} {operator.id} {node}"  # no other leaf has just these readings
                    parts.append(Part(len(parts), (), None, self._hop_cost(flow, share), node, (), name))
            elif stream:
                hop_cost = self._hop_cost(flows[stream], self._shares[operator.id])
                inputs.append(len(parts))
                parts.append(Part(len(parts), (), None, hop_cost, self._sources[stream], (), stream))
            for child in map(self._tree.__getitem__, operator.children):
                if self._deployment.parts.splitting.stays_with_parent(child):
                    members.append(child)
                    busy_s[child.id] = busy_s[operator.id] + self._cost_s[child.id]
                else:
                    inputs.append(self._add(child, flows, parts))
        part = Part(
            len(parts),
            tuple(inputs),
            None,
            self._hop_cost(flows[top.id], self._shares[top.id]),
            self._pins.get(top.id),
            tuple(operator.id for operator in members),
            work_cost=sum(
                weights.delay * self._shares[each.id] * self._cost_s[each.id] / totals.delay
                + weights.energy * self._processing_w(each, flows) / totals.energy
                for each in members
            ),
            load_cost=weights.load * sum(_taken_hz(each, flows) for each in members) / totals.load,
            busy_s=max(busy_s.values()),
            size=sum(bare_size(each, self._deployment) for each in members),
        )
        parts.append(part)
        return part.id


def weights_of(builders: Sequence[ProblemBuilder], objective: Objective) -> list[float]:
    """They undo each query's own normalisation, so that a sum of usages is in proportion to all bytes."""
    terms = [getattr(objective, term) for term in _Totals._fields]
    means = [fmean(column) for column in zip(*(each.totals for each in builders), strict=True)]
    return [fmean(map(truediv, each.totals, means), terms) for each in builders]


def _taken_hz(operator: Operator, flows: Flows) -> float:
    return sum(flows[key].events_hz for key in ([operator.stream] if operator.stream else operator.children))
