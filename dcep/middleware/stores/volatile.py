"""Only subscriptions, and the numbering of messages, outlast a crash."""

from dcep.middleware.stores.base import DataStore


class Volatile(DataStore):
    survives_crash = False
