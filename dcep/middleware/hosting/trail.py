"""Unsubscribing: it follows each subscription's way, which only the nodes along it know."""

from collections import defaultdict
from collections.abc import Callable

from dcep.middleware.endpoint import Endpoint
from dcep.middleware.messages import Port, Unsubscription


class Trail:
    """What one node did to have each port fed. An unsubscription that overtakes its subscription waits."""

    def __init__(self, node: int, endpoint: Endpoint) -> None:
        self._node = node
        self._endpoint = endpoint
        self._undo: defaultdict[Port, list[Callable[[], None]]] = defaultdict(list)
        self._withdrawn: set[Port] = set()

    def ends(self, port: Port, undo: Callable[[], None]) -> None:
        """The port is fed from here, until `undo`."""
        if port in self._withdrawn:
            undo()
        else:
            self._undo[port].append(undo)

    def went(self, port: Port, node: int) -> None:
        """What is to feed the port was sent on to `node`."""
        self.ends(port, lambda: self.withdraw(port, node))

    def withdraw(self, port: Port, at: int) -> None:
        if at != self._node:
            self._endpoint.send(at, Unsubscription(port))
            return
        self._withdrawn.add(port)
        for undo in self._undo.pop(port, ()):
            undo()
