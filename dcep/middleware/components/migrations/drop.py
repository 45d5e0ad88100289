"""The operator starts empty on its new host."""

from dcep.middleware.components.migrations.base import Events, Migration


class Drop(Migration):
    events = Events.DROPPED
