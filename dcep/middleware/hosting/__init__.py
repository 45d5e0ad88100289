"""Runs a node's operators and sources, which its `host` installs.

An event leaves a `source` or an operator through an `outlet`. At the next node it passes `merging` if it has
several senders and the `activator` if resources are scarce, and may wait on the `shelf`. It ends in a
`hosted_operator`, which works on the node's `cpu`, or at the `application`. The `trail` undoes subscriptions.
"""
