"""Epidemic routing: every node gets a copy of every message."""

from dcep.carrying.router import Router
from dcep.network._carrying import Carrying


class Epidemic(Carrying):
    def router(self, node: int) -> Router:
        return Router()
