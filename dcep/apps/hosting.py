"""Runs a user's own application on one node, through its crashes."""

from typing import Any

from dcep.apps.base import Application
from dcep.apps.handle import ApplicationNode, Datagram, Setting
from dcep.net import stack
from dcep.net.node import Node
from dcep.net.packing import packed
from dcep.net.sockets import Socket


class Host(stack.Application):
    def __init__(self, node: Node, socket: Socket, application: Application, setting: Setting) -> None:
        self._node, self._socket, self._application, self._setting = node, socket, application, setting
        self._storage: dict[Any, Any] = {}
        self._life: tuple[Application, ApplicationNode] | None = None
        self._due = self._has_started = False

    def begin(self) -> None:
        self._due = True
        self.restart()

    def end(self) -> None:
        self._due = False
        if life := self._closed():
            life[0].stop(life[1])

    def receive(self, content: Datagram) -> None:
        if self._life:
            own, handle = self._life
            own.receive(handle, packed(content.payload)[0], content.sender)

    def crash(self) -> None:
        if life := self._closed():
            life[0].crash(life[1])

    def restart(self) -> None:
        """A node that is down at the beginning starts when it comes up."""
        if self._due and not self._node.down:
            own = self._application.fresh_copy(self._node.id)
            handle = ApplicationNode(self._node, self._socket, self._setting, self._storage)
            self._life, again, self._has_started = (own, handle), self._has_started, True
            own.restart(handle) if again else own.start(handle)

    def _closed(self) -> tuple[Application, ApplicationNode] | None:
        life, self._life = self._life, None
        if life:
            life[1]._close()
        return life
