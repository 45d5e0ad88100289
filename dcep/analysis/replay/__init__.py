"""`dcep view`: one page that replays a run, from its archive alone."""
