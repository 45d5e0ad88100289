"""Everything is written through, so a node restarts as it was."""

from dcep.middleware.components.stores.base import DataStore


class Persistent(DataStore):
    survives_crash = True
