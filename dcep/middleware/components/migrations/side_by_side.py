"""A copy of the state travels while the operator runs on. Both run until the old one hears of the new."""

from dcep.middleware.components.migrations.base import Migration


class SideBySide(Migration):
    overlaps = True
