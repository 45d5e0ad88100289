"""The policy is asked again when the placement's cost has risen."""

from typing import Annotated

from pydantic import Field

from dcep.adaptation.base import Outlook, Replanning
from dcep.settings import Number


class Threshold(Replanning):
    rise: Annotated[Number, Field(gt=0, le=1000)]

    watches_routes = True

    def is_due(self, outlook: Outlook) -> bool:
        cost, lowest = outlook.cost, outlook.lowest_cost
        return cost is not None and lowest is not None and cost > lowest * (1 + self.rise)
