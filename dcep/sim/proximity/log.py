"""The service's log. It sets each delivery against the ground truth."""

import json
from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from dcep.apps.proximity.events import group_of
from dcep.apps.proximity.messages import Copy, Fate, Flood
from dcep.core.movement import Movement
from dcep.core.shapes import Circle
from dcep.core.units import NEVER, nanoseconds
from dcep.net.node import Node
from dcep.sim.proximity.schedule import Schedule
from dcep.sim.proximity.truth import Integers, visits
from dcep.sim.recorder import CHUNK_ROWS, Recorder

_VERDICTS = pl.Series(["false", "cached", "duplicate", "true"])


class ProximityLog:
    def __init__(
        self, recorder: Recorder, schedule: Schedule, due: Integers, nodes: Sequence[Node], full: bool
    ) -> None:
        self._recorder = recorder
        self._schedule = schedule
        self._due = np.append(due, NEVER)  # so that every search finds an entry
        self._met = np.zeros(len(self._due), bool)
        self._nodes = nodes
        self._full = full
        self._sent = bytearray(len(schedule.events))
        self._raised_ns = np.array([event.time_ns for event in schedule.events], np.int64)
        self._deliveries = array("q")
        self._fates: defaultdict[tuple[int, Fate], int] = defaultdict(int)

    def sent(self, message_id: int, flood: Flood) -> None:
        event = flood.body.publication.id if isinstance(flood.body, Copy) else None
        if event is not None and not self._nodes[flood.origin].down:
            self._sent[event] = True
        if self._full:
            self._recorder.row("broadcasts", message_id, flood.offer.id, event)

    def heard(self, time_ns: int, node: int, publication: int, fate: Fate) -> None:
        self._fates[node, fate] += 1
        if self._full and fate:
            self._recorder.row("refusals", time_ns, node, publication, fate.name.lower())

    def stretch(self, table: str, proximity: int, node: int, time_ns: int, end_ns: int) -> None:
        self._recorder.row(table, proximity, node, time_ns, end_ns)

    def delivered(self, time_ns: int, publication: int, subscription: int, replayed: bool) -> None:
        self._deliveries.fromlist([time_ns, publication, subscription, replayed])
        if len(self._deliveries) >= 4 * CHUNK_ROWS:
            self._flush()

    def _flush(self) -> None:
        times_ns, events, subscriptions, replayed = np.array(self._deliveries).reshape(-1, 4).T
        self._deliveries = array("q")
        pairs = events * len(self._schedule.subscriptions) + subscriptions
        places = np.searchsorted(self._due, pairs)
        due, first = self._due[places] == pairs, np.zeros(len(pairs), bool)
        first[np.unique(pairs, return_index=True)[1]] = True
        verdicts = np.where(due, 2 + (first & ~self._met[places]), replayed)
        self._met[places[due]] = True
        self._recorder.columns(
            "deliveries",
            time_ns=times_ns,
            publication_id=events,
            subscription_id=subscriptions,
            delay_ns=times_ns - self._raised_ns[events],
            verdict=_VERDICTS.gather(verdicts),
        )

    def close(self, movement: Movement, group_bits: int) -> None:
        self._flush()
        recorder, (offers, subscriptions, events) = self._recorder, self._schedule
        for start in range(0, len(self._due) - 1, CHUNK_ROWS):
            ids = np.divmod(self._due[:-1][start : start + CHUNK_ROWS], len(subscriptions))
            recorder.columns("due", publication_id=ids[0], subscription_id=ids[1])
        for (node, fate), count in sorted(self._fates.items()):
            recorder.row("fates", node, fate.name.lower(), count)
        for id, (time_ns, end_ns, node, type, filter, stream) in enumerate(subscriptions):
            recorder.row("subscriptions", id, node, type.subject, filter, time_ns, _or_null(end_ns), stream)
        for id, (time_ns, node, type, content, expiry_s) in enumerate(events):
            expires_ns = None if expiry_s is None else time_ns + nanoseconds(expiry_s)
            row = id, time_ns, node, type.subject, expires_ns, json.dumps(content), bool(self._sent[id])
            recorder.row("publications", *row)
        trajectories = [movement.trajectory(node) for node in range(movement.nodes)]
        for id, offer in enumerate(offers):
            time_ns, end_ns, node, type, (shape, at) = offer
            size = (
                (shape.radius_m, *[None] * 4)
                if isinstance(shape, Circle)
                else (None, shape.width_m, shape.height_m, *shape.reference)
            )
            group = group_of(type, offer.proximity, node, group_bits).id
            recorder.row(
                "proximities", id, node, type.subject, group, time_ns, end_ns, *(at or (None, None)), *size
            )
            for visit in visits(offer, trajectories):
                self.stretch("visits", id, *visit)


def _or_null(time_ns: int) -> int | None:
    return None if time_ns >= NEVER else time_ns
