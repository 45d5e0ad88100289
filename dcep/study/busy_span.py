"""Makes a benchmark's class of any trace: a busy span of it, and roles between which messages can travel."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from dcep.core.movement import Floats, Movement
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError
from dcep.scenario.links import links_in_range
from dcep.scenario.mobility.trace import DEFAULT_STREAMS, Trace
from dcep.traces.contacts import Contacts

WARMUP_S, READINGS_S = 30, 300
SHORTEST_S, LONGEST_S = 450, 14_400
HOP_S = 5  # that a contact must last for a message to cross it, as a neighbour is first noticed
MAX_SINKS = 20  # the busiest nodes, which are tried
CONNECTED = 0.9  # of the time, for routes to do without carrying


class Span(NamedTuple):
    start_s: float
    length_s: float
    contacts: Contacts  # from its start
    sink: int
    partners: list[int]  # which become the sources; the busiest first

    @property
    def subscription_s(self) -> float:
        return _phase_s(self.length_s)

    def labels(self, count: int) -> list[str]:
        """Of so many sources. If partners are few, they take turns."""
        return [self.contacts.labels[node] for node in islice(cycle(self.partners), count)]

    def connected(self) -> bool:
        instants = np.linspace(WARMUP_S, WARMUP_S + self.subscription_s + READINGS_S, 50)
        met = [
            (_arrivals_s(self.contacts, self.sink, at, at, 0)[self.partners] == at).all() for at in instants
        ]
        return bool(np.mean(met) >= CONNECTED)

    def overrides(self) -> dict[str, Any]:
        contacts = self.contacts
        carrying = {"network": "epidemic", "network.lifetime_s": max(3600, self.length_s)}
        return ({} if self.connected() else carrying) | {
            "scenario.start_s": self.start_s,
            "scenario.nodes": [contacts.labels[node] for node in np.flatnonzero(contacts.presence_s())],
            "scenario.sink": contacts.labels[self.sink],
            "scenario.sources": dict(zip(DEFAULT_STREAMS, self.labels(len(DEFAULT_STREAMS)), strict=True)),
            "scenario.warmup_s": WARMUP_S,
            "scenario.subscription_s": self.subscription_s,
            "scenario.drain_s": max(READINGS_S, 2 * self.subscription_s),
        }

    def recast(self, sources: Mapping[str, Any]) -> dict[str, Any]:
        """A workload's own sources, which number the nodes of A to F from 1, by their labels here."""
        labels = self.labels(len(DEFAULT_STREAMS))

        def label(number: Any) -> str:
            return labels[(int(number) - 1) % len(labels)]

        return {
            stream: list(dict.fromkeys(map(label, at))) if isinstance(at, list) else label(at)
            for stream, at in sources.items()
        }


def _phase_s(length_s: float) -> float:
    """What is left for the subscription, and as much for the results."""
    return (length_s - WARMUP_S - READINGS_S) / 2


def busy_span(scenario: Trace) -> Span:
    """Of the busiest spans of doubling lengths, the first with six partners, or else the one with most."""
    spans = []
    for span in _busiest(*_contacts_of(scenario)):
        if len(span.partners) >= len(DEFAULT_STREAMS):
            return span
        spans.append(span)
    if not any(span.partners for span in spans):
        raise InputError(
            f"{scenario.trace}: in its busiest spans of up to {LONGEST_S:,} s, no node can hear from another "
            "and answer it; try a longer scenario.range_m"
        )
    return max(spans, key=lambda span: len(span.partners))


def _contacts_of(scenario: Trace) -> tuple[Contacts, float, float]:
    """With the file's time of their 0, and their length."""
    whole = scenario.whole()
    start_s, end_s = scenario.span()
    played = whole.window(start_s, end_s - start_s)
    if isinstance(played, Movement):
        links = links_in_range(played, scenario.range_m, end_s - start_s)
        ends_s = np.where(links.down_ns == NEVER, math.inf, links.down_ns / SECOND)
        played = Contacts.from_intervals(played.labels, links.a, links.b, links.up_ns / SECOND, ends_s)
    return played, start_s, end_s - start_s


def _busiest(contacts: Contacts, start_s: float, total_s: float) -> Iterator[Span]:
    """For each length, the span with the most seconds of contact, and its sink with the most partners."""
    length_s = SHORTEST_S
    while length_s <= LONGEST_S and (length_s == SHORTEST_S or length_s < 2 * total_s):
        starts_s = np.arange(0.0, max(total_s - length_s, 0) + 1, length_s / 10)
        seconds = _seconds_until(contacts, starts_s + length_s) - _seconds_until(contacts, starts_s)
        best_s = float(starts_s[seconds.round(3).argmax()])
        own = contacts.window(best_s, length_s)
        busiest = np.argsort(-own.presence_s(), kind="stable").tolist()
        found = [(sink, _partners(own, sink, length_s, busiest)) for sink in busiest[:MAX_SINKS]]
        yield Span(start_s + best_s, length_s, own, *max(found, key=lambda each: len(each[1])))
        length_s *= 2


def _seconds_until(contacts: Contacts, times_s: Floats) -> Floats:
    def since(edges_s: Floats) -> Floats:
        edges_s = np.sort(edges_s[np.isfinite(edges_s)])
        passed = np.searchsorted(edges_s, times_s)
        return np.asarray(passed * times_s - np.append(0, edges_s.cumsum())[passed])

    return since(contacts.start_s) - since(contacts.end_s)


def _partners(contacts: Contacts, sink: int, length_s: float, order: list[int]) -> list[int]:
    """The first six that can tell the sink of themselves, be subscribed, and send their readings back."""
    readings_s = WARMUP_S + _phase_s(length_s)

    def arrival_s(origin: int, destination: int, start_s: float) -> float:
        return float(_arrivals_s(contacts, origin, start_s, length_s, HOP_S)[destination])

    subscribed_s = _arrivals_s(contacts, sink, WARMUP_S, readings_s, HOP_S)
    fitting = (
        node
        for node in order
        if node != sink
        and subscribed_s[node] <= readings_s
        and arrival_s(sink, node, arrival_s(node, sink, WARMUP_S)) <= readings_s
        and arrival_s(node, sink, readings_s + READINGS_S) <= length_s
    )
    return list(islice(fitting, len(DEFAULT_STREAMS)))


def _arrivals_s(contacts: Contacts, origin: int, start_s: float, end_s: float, hop_s: float) -> Floats:
    """For each node, the earliest that a message from `origin` can be there; infinite after `end_s`."""
    arrivals_s = np.full(contacts.nodes, math.inf)
    arrivals_s[origin] = start_s
    senders, receivers = np.append(contacts.a, contacts.b), np.append(contacts.b, contacts.a)
    opens_s, closes_s = np.tile(contacts.start_s, 2), np.minimum(np.tile(contacts.end_s, 2), end_s)
    while True:
        crossed_s = np.maximum(arrivals_s[senders], opens_s) + hop_s
        sooner = (crossed_s <= closes_s) & (crossed_s < arrivals_s[receivers])
        if not sooner.any():
            return arrivals_s
        np.minimum.at(arrivals_s, receivers[sooner], crossed_s[sooner])
