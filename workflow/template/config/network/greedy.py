"""network=greedy: a routing protocol of your own. Check it: dcep conform network=greedy"""

from math import dist

from dcep import RoutingNode, RoutingProtocol


class Greedy(RoutingProtocol):
    """Greedy geographic forwarding: to the neighbour nearest to the destination. It stops at a void."""

    flood_s: float = 20  # between the floods in which a node tells all others where it is
    link_feedback: bool = True

    def start(self, node: RoutingNode):
        node.state.places = {}  # by node: when it was where
        node.after(node.random.uniform(1, 5), self.flood, node)

    def hello(self, node: RoutingNode):
        return node.position

    def flood(self, node: RoutingNode):
        if node.position:  # it has none while it is absent from a trace
            self.receive(node, node.id, (node.id, node.now_s, node.position))
        node.after(self.flood_s * node.random.uniform(0.75, 1.25), self.flood, node)

    def receive(self, node: RoutingNode, sender: int, content):
        other, time_s, position = content
        if other not in node.state.places or node.state.places[other][0] < time_s:
            node.state.places[other] = time_s, position
            node.after(node.random.uniform(0, 0.05), node.broadcast, content)  # or all would send at once

    def next_hop(self, node: RoutingNode, destination: int):
        around = {other: position for other, position in node.neighbours.items() if position}
        return self.step(node, node.position, around, destination)

    def step(self, node: RoutingNode, here, around, destination: int):
        if destination in around:
            return destination
        time_s, goal = node.state.places.get(destination, (0, None))
        if not (here and goal and around) or node.now_s > time_s + 3 * self.flood_s:
            return None
        best = min(around, key=lambda other: dist(around[other], goal))
        return best if dist(around[best], goal) < dist(here, goal) else None

    def route(self, node: RoutingNode, destination: int):
        """Optional, for policies that need whole paths: the same steps, on the map that the floods drew."""
        places = {other: position for other, (_, position) in node.state.places.items() if other != node.id}
        places |= node.neighbours
        path = [self.next_hop(node, destination)]
        while path[-1] not in (None, destination):
            here = places.pop(path[-1])
            around = {other: at for other, at in places.items() if at and dist(here, at) <= node.range_m}
            path.append(self.step(node, here, around, destination))
        return None if path[-1] is None else path
