"""The policy is asked again while a constraint is broken."""

from dcep.adaptation.base import Outlook, Replanning


class Violation(Replanning):
    watches_routes = True

    def is_due(self, outlook: Outlook) -> bool:
        return outlook.breached
