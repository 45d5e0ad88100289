"""Planned migration, after MigCEP (Ottenwälder et al.): hosts and moves for a predicted future."""

import math
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from dcep.core.settings import Integer, Period, Seconds
from dcep.errors import InputError
from dcep.placement.forecast import Fix, Sighting, forecast, motion_of
from dcep.placement.itinerary import Future
from dcep.placement.planning import Peer, Schedule, Scheduler, await_routes, hops_if_known
from dcep.placement.problem import Plan, Problem

MAX_STEPS = 200
MAX_DISTANCES = 20_000_000  # steps times nodes squared
FLOODS = 3  # in a survey, while a node that the plan needs has a route and has not answered
EARLIER = 0.9  # of a node's wait, that the nodes beyond it take, so that their answers leave with its own
TRACK_FIXES = 8


@dataclass
class _Survey:
    """A node's part in a flood, and what has come back through it."""

    time_s: float  # of the sink's latest flood, which names that
    parent: int | None
    sightings: dict[int, Sighting] = field(default_factory=dict)
    held: dict[int, int] = field(default_factory=dict)  # bytes of events, by operator
    answered: bool = False


class PlannedMigration(Scheduler, kind="planned_migration", ticks=True):
    """The sink surveys the nodes, predicts their links, and plans each operator's way through them."""

    horizon_s: Period = 120  # that a plan looks ahead
    step_s: Period = 10  # between the times at which an operator may move
    # bytes times hops that a move costs beside its state: the order, and telling its neighbours and the sink
    move_bytes: Annotated[Integer, Field(ge=0, le=10**9)] = 1000
    survey_s: Seconds = 30  # for which a survey serves further plans
    beyond_hops: Annotated[Integer, Field(ge=0)] = 1  # that a survey reaches past the furthest source or host
    flood_s: Period = 1  # the wait for a survey's answers
    tick_s: Period = 5  # between the fixes of which a node keeps the last eight, to smooth GPS error

    @model_validator(mode="after")
    def _has_few_steps(self) -> Self:
        if self._steps > MAX_STEPS:
            raise ValueError(f"horizon_s may be at most {MAX_STEPS} times step_s")
        return self

    @property
    def _steps(self) -> int:
        return math.ceil(self.horizon_s / self.step_s)

    def check(self, labels: Collection[str], streams: Collection[str]) -> None:
        if self._steps * len(labels) ** 2 > MAX_DISTANCES:
            raise InputError(
                f"placement.horizon_s: its steps times the nodes squared may be at most {MAX_DISTANCES:,}"
            )

    def tick(self, peer: Peer) -> None:
        track = peer.notes.setdefault("track", deque(maxlen=TRACK_FIXES))
        if position := peer.position:
            track.append(Fix(peer.now_s, position, peer.velocity))
        else:
            track.clear()

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        """The first hosts cost nothing to get to. They are chosen for good, as no later move is certain."""
        await await_routes(problem, peer)
        survey = await self._surveyed(problem, plan, peer)
        return self._future(problem, plan, peer, survey, [0] * len(plan)).best_fixed()[0]

    async def schedule(self, problem: Problem, plan: Plan, peer: Peer) -> Schedule:
        survey = await self._surveyed(problem, plan, peer)
        sizes = [part.size + sum(survey.held.get(id, 0) for id in part.operators) for part in problem.parts]
        future = self._future(problem, plan, peer, survey, sizes, self.move_bytes)
        best = future.best()
        plans = [(peer.now_s + step * self.step_s, each) for step, each in enumerate(best)]
        return Schedule(plans, future.cost(best), future.cost(future.staying()))

    def _future(
        self, problem: Problem, plan: Plan, peer: Peer, survey: _Survey, sizes: list[int], toll: int = 0
    ) -> Future:
        times_s = peer.now_s - survey.time_s + self.step_s * np.arange(self._steps + 1.0)
        distances = forecast(
            survey.sightings, peer.nodes, times_s, peer.range_m, problem.prices[0] if problem.prices else 1
        )
        price = problem.byte_cost / self.step_s
        return Future(problem, plan, distances, [price * size for size in sizes], price * toll)

    async def _surveyed(self, problem: Problem, plan: Plan, peer: Peer) -> _Survey:
        last: _Survey | None = peer.memory.get("survey")
        if last and peer.now_s - last.time_s <= self.survey_s:
            return last
        reached = {node: hops for node in sorted(set(plan)) if (hops := hops_if_known(peer, node))}
        survey = peer.memory["survey"] = _Survey(peer.now_s, None)
        self._note_self(peer, survey)
        for _ in range(FLOODS):
            if reached.keys() <= survey.sightings.keys() or peer.left_s < self.flood_s:
                break
            survey.time_s = peer.now_s
            peer.broadcast(self._flood, peer.now_s, peer.node, max(reached.values()) + self.beyond_hops, 1)
            await peer.sleep(self.flood_s)
        return survey

    async def _flood(self, peer: Peer, time_s: float, parent: int, radius: int, hops: int) -> None:
        last: _Survey | None = peer.memory.get("survey")
        if last and (last.time_s >= time_s or last.parent is None):
            return
        survey = peer.memory["survey"] = _Survey(time_s, parent)
        self._note_self(peer, survey)
        if hops < radius:
            peer.broadcast(self._flood, time_s, peer.node, radius, hops + 1)
        await peer.sleep(self.flood_s * EARLIER**hops)
        survey.answered = True
        peer.tell([parent], self._gather, survey.sightings, survey.held)

    def _gather(self, peer: Peer, sightings: dict[int, Sighting], held: dict[int, int]) -> None:
        survey: _Survey = peer.memory["survey"]
        survey.sightings |= sightings
        survey.held |= held
        if survey.answered and survey.parent is not None:
            peer.tell([survey.parent], self._gather, sightings, held)

    def _note_self(self, peer: Peer, survey: _Survey) -> None:
        earlier = [fix for fix in peer.notes.get("track", ()) if fix.time_s <= peer.now_s - self.tick_s / 5]
        position, lines = peer.position, peer.lines()
        motion = position and motion_of([*earlier, Fix(peer.now_s, position, peer.velocity)])
        neighbours = [node for node in peer.neighbours() if node not in lines]
        survey.sightings[peer.node] = Sighting(motion, neighbours, lines)
        survey.held |= peer.held_bytes()
