"""What a node's routing protocol does not know, the node finds out, by messages that are logged and charged.

`searches` has an on-demand protocol look for routes, `scouts` traces paths and calls the roll, `waiting`
lets a policy wait for either, and `routes` answers questions from all three.
"""
