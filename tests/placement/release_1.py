"""The policies that release 1's manual and template showed, word for word."""

NEAREST_CHILD = """\
# config/placement/nearest_child.py
from dcep import Policy, host


class NearestChild(Policy):
    max_hops: int  # a setting: how far from the sink an operator may join a child

    def place(self, operators, view):
        hosts = {}
        for operator in operators:  # children come first
            if operator.stream:
                hosts[operator.id] = view.source(operator.stream)
            else:
                children = [hosts[child] for child in operator.children]
                hops, nearest = min((len(view.route(node)), node) for node in children)
                hosts[operator.id] = nearest if hops <= self.max_hops else view.node
        return {id: host(node) for id, node in hosts.items()}
"""

ASK_ALL = """\
from dcep import Planner


def cost_here(peer, problem, plan, id):  # runs on the node that is asked
    return problem.local_cost(problem.parts[id], plan, peer.node, peer.hops)


class AskAll(Planner):
    async def plan(self, problem, plan, peer):
        for part in problem.inner:
            costs = await peer.ask(peer.reachable(), cost_here, problem, plan, part.id)
            plan[part.id] = min(costs, key=costs.get, default=plan[part.id])
        return plan
"""

HALFWAY = '''\
"""placement=halfway: a policy of your own. Copy it with its YAML, and check it: dcep conform halfway"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from dcep import Decision, Operator, Policy, View, host


class Halfway(Policy):
    """A leaf runs on its source, and any other operator on the way from the sink to its nearest child."""

    share: Annotated[float, Field(ge=0, le=1)]  # a setting, from halfway.yaml or placement.share=...

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        hosts: dict[int, int] = {}
        for operator in operators:  # children come first
            if operator.stream:
                hosts[operator.id] = view.source(operator.stream)
            else:
                route = min((view.route(hosts[child]) for child in operator.children), key=len)
                hosts[operator.id] = [view.node, *route][round(self.share * len(route))]
        return {id: host(node) for id, node in hosts.items()}
'''

# With their settings, and the hosts that they give `E & F` on the chain.
RELEASE_1 = {
    "nearest_child": (NEAREST_CHILD, ["placement.max_hops=4"], [12, 19, 0]),
    "ask_all": (ASK_ALL, [], [12, 19, 12]),
    "halfway": (HALFWAY, ["placement.share=0.5"], [12, 19, 6]),
}
