"""Epidemic routing: every node gets a copy of every message."""

from dcep.net.dtn.router import Router
from dcep.net.networks._carrying import Carrying


class Epidemic(Carrying, kind="epidemic"):
    def router(self, node: int) -> Router:
        return Router()
