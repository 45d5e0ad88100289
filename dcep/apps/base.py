"""An application of a user's own: what runs on each node."""

from abc import abstractmethod
from typing import Any, Self

from dcep.apps.handle import ApplicationNode
from dcep.core.parts import Component
from dcep.core.settings import Period


class Application(Component, group="application"):
    """Its fields are config keys. Each node has a copy of its own, whose other attributes are its memory."""

    duration_s: Period = 300.0  # from when the readings would begin

    @abstractmethod
    def start(self, node: ApplicationNode) -> None: ...

    def receive(self, node: ApplicationNode, payload: Any, sender: int) -> None:
        """A datagram or a broadcast of this application. The payload is the node's own copy."""

    def crash(self, node: ApplicationNode) -> None:
        """Or its battery is flat. It can only log; then its timers and attributes are lost."""

    def restart(self, node: ApplicationNode) -> None:
        """On a fresh copy, with nothing but `node.storage`."""
        self.start(node)

    def stop(self, node: ApplicationNode) -> None:
        """After `duration_s`, on each node that is up. It can only log."""

    def fresh_copy(self, node: int) -> Self:
        return self.model_copy(deep=True)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in type(self).model_fields or name[0] == "_":
            super().__setattr__(name, value)  # which refuses to change a setting
        else:
            object.__setattr__(self, name, value)
