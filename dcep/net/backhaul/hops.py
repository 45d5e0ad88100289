"""The log of a backhaul. The radios number each leg's hops from 0, under its own id; this joins them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dcep.core.records import LINKS, RADIO
from dcep.net.network import BEACON_TOTAL, HOP, NOBODY, Outcome, Records

FIRST_LEG = 1 << 40  # ids from here on are the layer's own. A signal's is the negative of one
UNKNOWN = -1

LINKED_HOP = np.dtype([*HOP.descr, ("link", "i1")])


@dataclass(slots=True)
class Datagram:
    id: int
    tag: int
    origin: int
    destination: int
    size: int
    signal: tuple[Callable[..., None], tuple[Any, ...]] | None = None  # its handler and content
    unit: int = NOBODY  # to which a binding has sent it
    radio_hops: int = 0  # before it entered the backhaul; UNKNOWN until the radios have logged the last
    hops: int = 0  # since then


@dataclass(slots=True)
class Leg:
    """A stretch that is left to the radios' routing."""

    datagram: Datagram
    end: int
    first: bool
    unlogged: int = 0  # the hops up to its last, less those logged; negative until the last is


class HopLog:
    def __init__(self, nodes: int, log_beacons: bool) -> None:
        self.legs: dict[int, Leg] = {}  # by the id that the radios know
        # Of wires and cellular links, and of drops; each beside its datagram.
        self.rows: list[tuple[int, ...]] = []
        self.datagrams: list[Datagram] = []
        self.signals = np.zeros(nodes, BEACON_TOTAL)  # by sender
        self.totals = np.zeros((len(LINKS), 2), BEACON_TOTAL)  # by link, and whether they are signals
        self._log_beacons = log_beacons
        self._held: tuple[Records, list[Datagram]] = np.empty(0, LINKED_HOP), []

    def take(self, of_radios: Records) -> Records:
        """LINKED_HOP records. One whose number is not yet known waits for the next call."""
        radio = np.full(len(of_radios), RADIO, LINKED_HOP)
        radio[list(HOP.names or ())] = of_radios
        later, datagrams = self._join_legs(radio)
        rows = np.concatenate([self._held[0], radio[later], np.array(self.rows, LINKED_HOP)])
        datagrams = [*self._held[1], *datagrams, *self.datagrams]
        self.rows.clear()
        self.datagrams.clear()
        before = np.array([each.radio_hops for each in datagrams], np.int32)
        known = before != UNKNOWN
        self._held = rows[~known], [datagrams[row] for row in np.flatnonzero(~known)]
        rows["hop"] += before
        rows = np.concatenate([np.delete(radio, later), rows[known]])
        self._count(rows[rows["attempts"] > 0])
        rows = rows if self._log_beacons else rows[rows["message_id"] >= 0]
        return rows[np.argsort(rows["end_ns"], kind="stable")]

    def _join_legs(self, radio: Records) -> tuple[Records, list[Datagram]]:
        """Gives the rows of legs their datagrams' names; and returns those that other hops came before."""
        rows = np.flatnonzero(radio["message_id"] >= FIRST_LEG)
        arrived, ids = radio["outcome"][rows] == Outcome.DELIVERED, radio["message_id"][rows].tolist()
        last = ~arrived | (radio["receiver"] == radio["destination"])[rows]
        legs = [self.legs[id] for id in ids]
        # A hop whose ACK was lost may be logged after the next.
        for id, leg, hops in zip(ids, legs, np.where(last, radio["hop"][rows] + 1, 0).tolist(), strict=True):
            leg.unlogged += hops - 1
            if hops and leg.first:
                leg.datagram.radio_hops = hops
            if not leg.unlogged:
                del self.legs[id]
        datagrams = [leg.datagram for leg in legs]
        radio["message_id"][rows] = [each.id for each in datagrams]
        radio["origin"][rows] = [each.origin for each in datagrams]
        radio["destination"][rows] = [each.destination for each in datagrams]
        later = np.array([index for index, leg in enumerate(legs) if not leg.first], np.int64)
        datagrams = [datagrams[index] for index in later.tolist()]
        radio["hop"][rows[later]] += np.array([each.hops for each in datagrams], np.int32)
        return rows[later], datagrams

    def _count(self, sent: Records) -> None:
        """A signal counts each time that it was sent, as beacons do. The radios count their own."""
        sent = sent[(sent["message_id"] >= 0) | (sent["message_id"] <= -FIRST_LEG)]
        signals = sent["message_id"] < 0
        times = np.where(signals, sent["attempts"], 1).astype(np.int64)
        for column, amounts in ("messages", times), ("bytes", times * sent["bytes"]):
            np.add.at(self.totals[column], (sent["link"], signals.astype(np.int64)), amounts)
            np.add.at(self.signals[column], sent["sender"][signals], amounts[signals])

    def receptions(self, of_radios: Records) -> Records:
        adverts = of_radios["message_id"] >= FIRST_LEG
        of_radios["message_id"][adverts] *= -1
        return of_radios if self._log_beacons else of_radios[~adverts]
