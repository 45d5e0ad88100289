"""Finds hosts for a query's operators.

The `placer` asks a policy, over a node's `view`, as subscriptions travel. A query that needs a whole plan has
an `office` on its sink: the `poser` states the problem, and `proposals` asks the policy, whose protocol runs
as `calls`.
"""
