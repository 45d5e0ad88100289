"""Algorithm 3 of the distributed placement thesis: each host decides alone, whatever the policy.

When a route to a child has grown, the operator goes to the last node that the routes to its children share,
if that is far enough away.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated

from pydantic import Field

from dcep.adaptation.base import Adaptive
from dcep.settings import Integer


class Thesis(Adaptive):
    threshold_hops: Annotated[Integer, Field(ge=1)]

    hosts_decide = True

    def move(self, routes: Sequence[Sequence[int]], hops_before: Sequence[int]) -> int | None:
        if all(len(route) <= before for route, before in zip(routes, hops_before, strict=True)):
            return None
        common = list(takewhile(lambda hops: len(set(hops)) == 1, zip(*routes, strict=False)))
        return common[-1][0] if len(common) >= self.threshold_hops else None
