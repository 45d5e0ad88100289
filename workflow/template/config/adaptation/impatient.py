"""adaptation=impatient: a trigger of your own. Check it: dcep conform impatient"""

from pydantic import Field

from dcep import Trigger


class Impatient(Trigger):
    """The older a plan is, the smaller the rise in its cost that has the policy asked again."""

    rise: float = Field(0.5, gt=0)  # that a new plan may take
    half_life_s: float = Field(30, gt=0)

    watches_routes = True  # so that hosts report when their distances change, at a cost

    def is_due(self, outlook):
        if outlook.cost is None or outlook.lowest_cost is None:
            return False
        tolerated = self.rise * 0.5 ** (outlook.since_plan_s / self.half_life_s)
        return outlook.cost > outlook.lowest_cost * (1 + tolerated)
