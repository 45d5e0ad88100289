"""The policy is asked again at fixed intervals."""

from dcep.adaptation.base import Outlook, Replanning
from dcep.settings import Period


class Periodic(Replanning):
    period_s: Period

    def is_due(self, outlook: Outlook) -> bool:
        return outlook.since_plan_s >= self.period_s
