"""Spray and wait: a message has a fixed number of copies, and the last ones wait for its destination."""

from typing import Annotated

from pydantic import Field

from dcep.core.settings import Integer
from dcep.net.dtn.router import Router
from dcep.net.dtn.store import Store
from dcep.net.networks._carrying import Carrying


class SprayAndWait(Carrying, kind="spray_and_wait"):
    copies: Annotated[Integer, Field(ge=1)] = 8
    binary: bool = True

    def router(self, node: int) -> Router:
        return _Sprayer(self.copies, self.binary)


class _Sprayer(Router):
    def __init__(self, copies: int, binary: bool) -> None:
        self.tokens = copies
        self._binary = binary

    def worth_offering(self, ids: set[int], store: Store, neighbour: int) -> set[int]:
        return {id for id in ids if store.copies[id].tokens > 1}

    def split(self, tokens: int) -> tuple[int, int]:
        given = tokens // 2 if self._binary else min(1, tokens - 1)
        return tokens - given, given
