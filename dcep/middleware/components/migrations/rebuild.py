"""Only a list of the events that it holds travels. The new host fetches them from upstream buffers."""

from dcep.middleware.components.migrations.base import Events, Migration


class Rebuild(Migration):
    events = Events.FETCHED
