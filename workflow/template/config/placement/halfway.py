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
