"""`placement=automatic`: the `reconfigurer` on a sink decides, and each node's `follower` obeys."""
