"""Only subscriptions, and the numbering of messages, outlast a crash."""

from dcep.middleware.components.stores.base import DataStore


class Volatile(DataStore):
    survives_crash = False
