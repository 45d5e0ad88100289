"""The proximities that a node has heard of, and the groups that it is in."""

from dataclasses import dataclass

from dcep.apps.proximity.deployment import Deployment
from dcep.apps.proximity.messages import Fate, Offer
from dcep.core.units import nanoseconds
from dcep.net.node import Node


@dataclass(slots=True)
class Known:
    offer: Offer
    since_ns: int
    until_ns: int = 0
    joined_ns: int | None = None


class Repository:
    def __init__(self, node: Node, deployment: Deployment) -> None:
        self._node = node
        self._log = deployment.log
        self._lifetime_ns = nanoseconds(
            deployment.settings.announce_s * deployment.settings.announcement_periods
        )
        self._groups: dict[int, dict[int, Known]] = {}  # by group id, then offer

    def learn(self, offer: Offer, now_ns: int) -> Known:
        group = self._groups.setdefault(offer.group.id, {})
        known = group.get(offer.id)
        if known is None or known.until_ns <= now_ns:
            self.forget(offer, now_ns)
            known = group[offer.id] = Known(offer, now_ns)
        known.until_ns = now_ns + self._lifetime_ns
        return known

    def forget(self, offer: Offer, now_ns: int) -> None:
        if (group := self._groups.get(offer.group.id)) and (known := group.pop(offer.id, None)):
            end_ns = min(now_ns, known.until_ns)
            self.set_member(known, False, end_ns)
            self._log.stretch("discoveries", offer.id, self._node.id, known.since_ns, end_ns)

    def find(self, offer: Offer, now_ns: int) -> Known | Fate:
        """By a message's group id, and then by the description, as ids can collide."""
        fate = Fate.UNDISCOVERED
        for known in self._groups.get(offer.group.id, {}).values():
            if now_ns < known.until_ns:
                if known.offer.group.description == offer.group.description:
                    return known
                fate = Fate.COLLISION
        return fate

    def set_member(self, known: Known, member: bool, now_ns: int) -> None:
        if known.joined_ns is None:
            if member:
                known.joined_ns = now_ns
        elif not member:
            self._log.stretch("memberships", known.offer.id, self._node.id, known.joined_ns, now_ns)
            known.joined_ns = None

    def all(self) -> list[Known]:
        return [known for group in self._groups.values() for known in group.values()]
