"""placement=steady: a policy that minds movement. Check it: dcep conform steady"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from dcep import Decision, Operator, Policy, View, host


class Steady(Policy, beacons=True):
    """A leaf runs on its source, and the rest on the slowest of the sink and its long-lived neighbours."""

    min_age_s: Annotated[float, Field(ge=0)]  # settings, from steady.yaml or placement.min_age_s=...
    max_loss: Annotated[float, Field(ge=0, le=1)]

    def beacon(self, view: View) -> float | None:
        """Asked on every node. It makes each beacon 4 bytes longer, unless the speed is unknown."""
        return view.speed

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        speeds = {view.node: view.speed or 0.0}  # the first, so it wins a tie
        for neighbour, heard in view.beacons().items():
            age_s, loss = view.link_age_s(neighbour) or 0, view.link_loss(neighbour) or 0
            if age_s >= self.min_age_s and loss <= self.max_loss:
                speeds[neighbour] = heard.value
        slowest = min(speeds, key=lambda node: speeds[node])
        return {each.id: host(view.source(each.stream) if each.stream else slowest) for each in operators}
