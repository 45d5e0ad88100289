"""The data store: a node's subscriptions, and the tuples that no active operator can take yet."""
