"""application=gossip: an application of your own. `dcep explain` sums up what it sent and logged."""

from typing import Annotated

from pydantic import Field

from dcep import Application


class Gossip(Application):
    """The sink starts a rumour now and then. A node that hears one for the first time may pass it on."""

    period_s: Annotated[float, Field(gt=0)] = 10  # settings, as in application.period_s=5
    probability: Annotated[float, Field(ge=0, le=1)] = 0.8

    def start(self, node):
        self.known = set()  # each node has a `self` of its own, which a crash clears
        if node.id == node.sink:
            self.invent(node)

    def invent(self, node):
        rumour = node.storage["rumours"] = node.storage.get("rumours", 0) + 1  # this outlives a crash
        node.log("invented", rumour=rumour)
        node.broadcast((rumour, node.now_s), size=64)
        node.after(self.period_s, self.invent, node)

    def receive(self, node, payload, sender):
        rumour, invented_s = payload
        if node.id != node.sink and rumour not in self.known:
            self.known.add(rumour)
            node.log("heard", node.now_s - invented_s, rumour=rumour)
            if node.random.uniform() < self.probability:
                # Or neighbours would all send at once, and collide.
                node.after(node.random.uniform(0, 0.05), node.broadcast, payload, 64)
