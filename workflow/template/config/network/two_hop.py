"""network=two_hop: a protocol that stores, carries and forwards. Check it: dcep conform network=two_hop"""

from dcep import CarryingProtocol


class TwoHop(CarryingProtocol):
    """Two-hop relaying: the origin gives a copy to whomever it meets, and those wait for the destination."""

    max_hops: int = 2  # a config key, network.max_hops; 1 is direct delivery

    def offer(self, node, neighbour, messages):
        """A message's destination is offered it in any case, which is its last hop."""
        return [message for message in messages if message.hops + 1 < self.max_hops]
