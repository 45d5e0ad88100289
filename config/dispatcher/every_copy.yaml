# An operator takes each replica's copy for an event of its own.
kind: every_copy
