"""Automatic reconfiguration, at a query's sink: estimates the mobility class, and switches when it changes.

A new placement is a new generation of the query. Sources replay to it what it needs, while the old
generation finishes what is under way.
"""

from dcep.cep.operators import Tree, streams
from dcep.middleware.context import Context
from dcep.middleware.hosting.application import Application
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import APPLICATION, Mode, Switch, Terms
from dcep.middleware.placing.placer import Placer
from dcep.middleware.reconfiguring.follower import Follower
from dcep.middleware.records import Reconfiguration
from dcep.placement._mobility_classes import SAMPLE_NS, Estimator, Observation
from dcep.placement.automatic import Automatic
from dcep.units import SECOND, nanoseconds

SETTLING_NS = 20 * SECOND  # before this, missing routes say only that OLSR has just started


class Reconfigurer:
    def __init__(
        self,
        node: int,
        context: Context,
        tree: Tree,
        terms: Terms,
        model: Automatic,
        application: Application,
        follower: Follower,
        placer: Placer,
        trail: Trail,
    ) -> None:
        self._node = node
        self._context = context
        self._medium = context.medium
        self._tree = tree
        self._terms = terms  # of the newest generation, and with a mode once there is one
        self._model = model
        self._application = application
        self._follower = follower
        self._placer = placer
        self._trail = trail
        self._sources = frozenset(context.roles.sources[stream] for stream in streams(tree))
        self._estimator = Estimator(model)
        self._stopped = False
        self._medium.meanwhile(SETTLING_NS, self._tick)

    def start(self) -> None:
        self._sample()
        self._configure(self._estimator.first_class(self._medium.now))

    def stop(self) -> None:
        self._stopped = True
        if self._terms.mode:
            self._announce(self._terms.mode.carry, sink=None)

    def hear(self, node: int, observation: Observation) -> None:
        self._estimator.hear(node, observation)

    def _sample(self) -> None:
        network = self._medium.network
        reaches_all = all(network.route(self._node, source) is not None for source in self._sources)
        self._estimator.sample(self._medium.now, network.neighbours(self._node), reaches_all)

    def _tick(self) -> None:
        if self._stopped:
            return
        if self._node not in self._context.power.down:
            self._sample()
            if self._terms.mode and (name := self._estimator.new_class(self._medium.now)):
                self._configure(name)
        self._medium.meanwhile(SAMPLE_NS, self._tick)

    def _configure(self, name: str) -> None:
        setup, mode = self._model.classes[name], self._terms.mode
        carry = setup.carry and self._medium.network.carries_ns > 0
        moves = setup.placement != self._terms.policy
        if moves and mode:
            self._begin_generation()
        self._terms = self._terms._replace(policy=setup.placement)
        if moves or not mode or carry != mode.carry:
            self._announce(carry, self._node)
        self._context.log.record(
            Reconfiguration(
                self._medium.now, self._terms.query, name, setup.placement.kind, carry, self._terms.generation
            )
        )
        if moves:
            self._placer.subscribe(self._tree, self._terms)

    def recover(self) -> None:
        """From a standstill: the same policy places a new generation."""
        assert self._terms.mode
        self._begin_generation()
        self._announce(self._terms.mode.carry, self._node)
        self._placer.subscribe(self._tree, self._terms._replace(shuns=True))

    def _announce(self, carry: bool, sink: int | None) -> None:
        mode = Mode(self._terms.mode.number + 1 if self._terms.mode else 0, carry)
        self._terms = terms = self._terms._replace(mode=mode)
        times_ns = nanoseconds(self._model.window_s), nanoseconds(self._model.report_s)
        self._follower.follow(Switch(terms.query, sink, terms.generation, mode, *times_ns), self._sources)

    def _begin_generation(self) -> None:
        old = self._terms
        self._terms = self._application.next_generation(old, self._tree[-1], self._model.replay_s)
        withdrawal = self._trail.withdraw, old.port(APPLICATION), self._node
        self._medium.meanwhile(
            nanoseconds(self._model.drain_s), self._context.power.when_up, self._node, *withdrawal
        )
