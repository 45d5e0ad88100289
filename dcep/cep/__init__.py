"""The query language and its evaluation, as state machines: no clock and no network."""
