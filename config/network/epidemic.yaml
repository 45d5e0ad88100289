# Store, carry and forward: every node gets a copy of every message.
kind: epidemic
