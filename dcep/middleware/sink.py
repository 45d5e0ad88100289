"""The queries that a node's application has issued, each with what plans, adapts or reconfigures it."""

from collections.abc import Callable

from dcep.adaptation.base import Adaptive
from dcep.cep.operators import Tree
from dcep.middleware.adapting.adapter import Adapter
from dcep.middleware.context import Context
from dcep.middleware.hosting.application import Application
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import APPLICATION, Order, Port, Report, Status, Terms
from dcep.middleware.placing.calls import Caller
from dcep.middleware.placing.office import Office, needs_a_plan
from dcep.middleware.placing.placer import Placer
from dcep.middleware.reconfiguring.follower import Follower
from dcep.middleware.reconfiguring.reconfigurer import Reconfigurer
from dcep.placement.automatic import Automatic


class Sink:
    def __init__(
        self,
        node: int,
        context: Context,
        caller: Caller,
        placer: Placer,
        follower: Follower,
        trail: Trail,
        post: Callable[[int, Order], None],
    ) -> None:
        self._node = node
        self._context = context
        self._caller = caller
        self._placer = placer
        self._follower = follower
        self._trail = trail
        self._post = post
        self.applications: dict[int, Application] = {}  # by query, as are the others
        self._offices: dict[int, Office] = {}
        self._adapters: dict[int, Adapter] = {}
        self._reconfigurers: dict[int, Reconfigurer] = {}

    def prepare(self, tree: Tree, terms: Terms) -> None:
        """The application is going to issue a query."""
        policy = terms.policy
        application = Application(terms, self._context, isinstance(policy, Automatic) or terms.adapts)
        self.applications[terms.query] = application
        if terms.adapts or needs_a_plan(terms, self._context):
            office = Office(tree, terms, self._context, self._caller, self._placer)
            self._offices[terms.query] = office
            if isinstance(adaptation := self._context.parts.adaptation, Adaptive):
                self._adapters[terms.query] = Adapter(
                    office, adaptation, self._context, application, self._placer, self._trail, self._post
                )
        if isinstance(policy, Automatic):
            self._reconfigurers[terms.query] = Reconfigurer(
                self._node,
                self._context,
                tree,
                terms,
                policy,
                application,
                self._follower,
                self._placer,
                self._trail,
            )

    def subscribe(self, tree: Tree, terms: Terms) -> None:
        if terms.query in self._reconfigurers:
            self._reconfigurers[terms.query].start()
        elif terms.query in self._offices:
            self._offices[terms.query].open(self._context.medium.now)
            if terms.adapts:
                self._adapters[terms.query].look()
        else:
            self._placer.subscribe(tree, terms)

    def unsubscribe(self, query: int) -> None:
        if reconfigurer := self._reconfigurers.pop(query, None):
            reconfigurer.stop()
        if query in self._offices:
            self._offices[query].closed = True
        for generation in range(len(self.applications.pop(query).floors_ns)):
            self._trail.withdraw(Port(query, APPLICATION, generation), self._node)

    def hear(self, news: Report | Status, origin: int) -> None:
        if isinstance(news, Status):
            self._adapters[news.query].hear(news)
        elif news.query in self._reconfigurers:
            self._reconfigurers[news.query].hear(origin, news.observation)
