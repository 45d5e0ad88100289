"""The queries that a node's application has issued, each with what plans, adapts or reconfigures it."""

from collections.abc import Callable
from functools import partial
from math import inf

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
from dcep.middleware.records import Planning
from dcep.middleware.watchdog import Watchdog
from dcep.placement.automatic import Automatic
from dcep.units import NEVER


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
        self._watchdogs: dict[int, Watchdog] = {}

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
        if self._context.failure_ns < NEVER:
            application, recover = self.applications[terms.query], partial(self._recover, tree, terms)
            self._watchdogs[terms.query] = Watchdog(self._node, self._context, tree, application, recover)
            self._watchdogs[terms.query].start(terms.from_ns)

    def _recover(self, tree: Tree, first: Terms) -> None:
        """Places a query anew. Sources replay what it needs, and the application drops what it has had."""
        query, now, application = first.query, self._context.medium.now, self.applications[first.query]
        if query in self._placer.refused and not application.generation:  # it never ran, so nothing failed
            if query not in self._adapters and query not in self._reconfigurers:  # which may yet place it
                self._watchdogs[query].stop()
            return
        if query in self._adapters:
            self._adapters[query].recover()
            return
        if self._has_nowhere_else(tree, first._replace(generation=application.generation)):
            return
        self._context.log.record(Planning(now, now, query, "failure", "adopted"))
        application.distrust()
        if query in self._reconfigurers:
            self._reconfigurers[query].recover()
            return
        old = first._replace(generation=application.generation)
        self._trail.withdraw(old.port(APPLICATION), self._node)
        for leaf in tree if old.generation or not old.shares else ():  # the trail may be broken
            if leaf.stream:
                self._trail.withdraw(old.port(leaf.id), self._context.roles.sources[leaf.stream])
        terms = application.next_generation(old, tree[-1], inf)._replace(
            pushed=False, shares=False, shuns=True
        )
        if query in self._offices:
            self._offices[query].terms = terms
            self._offices[query].open(now)
        else:
            self._placer.subscribe(tree, terms)

    def _has_nowhere_else(self, tree: Tree, terms: Terms) -> bool:
        """Whether it depends on no node but the sink and its sources, as far as the sink knows."""
        hosts, sources = self._placer.sent_to[terms.query, terms.generation], self._context.roles.sources
        return all(
            hosts.get(each.id) in ((self._node,), (sources[each.stream] if each.stream else self._node,))
            for each in tree
        )

    def unsubscribe(self, query: int) -> None:
        if reconfigurer := self._reconfigurers.pop(query, None):
            reconfigurer.stop()
        if watchdog := self._watchdogs.pop(query, None):
            watchdog.stop()
        if query in self._offices:
            self._offices[query].closed = True
        for generation in range(len(self.applications.pop(query).floors_ns)):
            self._trail.withdraw(Port(query, APPLICATION, generation), self._node)

    def hear(self, news: Report | Status, origin: int) -> None:
        if isinstance(news, Status):
            self._adapters[news.query].hear(news)
        elif news.query in self._reconfigurers:
            self._reconfigurers[news.query].hear(origin, news.observation)
