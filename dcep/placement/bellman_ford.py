"""Cost tables, after Ying et al.

Each node holds the least cost of having each part's output: made here from its inputs, or taken from a
neighbour. It tells its neighbours of what would lower theirs, until nothing changes.
"""

import math
from dataclasses import dataclass, field

from dcep.core.settings import Period
from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.planning import Peer, Planner
from dcep.placement.problem import ROUNDING, Plan, Problem

Entries = dict[int, tuple[float, int]]  # by part: a cost, and the node that makes it


@dataclass
class _Table:
    round: int
    makeable: list[bool]  # here, by part
    entries: Entries = field(default_factory=dict)
    theirs: dict[tuple[int, int], float] = field(default_factory=dict)  # at most, by neighbour and part
    has_news: bool = False

    def offer(self, part: int, cost: float, maker: int) -> bool:
        if better := part not in self.entries or cost * ROUNDING < self.entries[part][0]:
            self.entries[part] = cost, maker
        return better


class BellmanFord(Planner, kind="bellman_ford"):
    gather_s: Period = 0.1  # the mean wait before a node passes on what has changed
    settle_s: Period = 2.5  # for which the sink's own cost must stand

    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        sources = sorted({plan[part.id] for part in problem.parts if part.stream})
        for source in sources:
            peer.next_hop(source)  # without one, an exchange would be in vain
        if not all(any(problem.fits(part, node) for node in range(peer.nodes)) for part in problem.parts):
            raise Unplaceable("no plan meets the constraints")
        round = peer.memory["round"] = peer.memory.get("round", 0) + 1
        self._hear(peer, problem, round, peer.node, {})
        peer.tell(sources, self._hear, problem, round, peer.node, {})
        await self._settled(peer, problem.parts[-1].id)
        for part in reversed(problem.parts):
            if free := [input for input in part.inputs if problem.parts[input].pin is None]:
                maker = plan[part.id]
                answers = await peer.ask([maker], _makers, free, wait_s=peer.left_s)
                if maker not in answers:
                    raise NoRoute
                for input, node in zip(free, answers[maker], strict=True):
                    plan[input] = node
        return plan

    async def _settled(self, peer: Peer, part: int) -> None:
        """It keeps a quarter of its time for asking the makers."""
        entries, before, kept_s = peer.memory["table"].entries, None, peer.left_s / 4
        while (before is None or entries[part] != before) and peer.left_s > kept_s:
            before = entries.get(part)
            await peer.sleep(min(self.settle_s, peer.left_s - kept_s))
        if part not in entries:
            raise NoRoute

    def _hear(self, peer: Peer, problem: Problem, round: int, sender: int, entries: Entries) -> None:
        if "table" not in peer.memory or peer.memory["table"].round < round:
            peer.memory["table"] = _Table(round, [problem.fits(part, peer.node) for part in problem.parts])
        table: _Table = peer.memory["table"]
        if table.round > round:
            return
        changed, price = False, _price(peer, problem, sender) if entries else 1
        for part in problem.parts:
            if part.id in entries:
                cost, maker = entries[part.id]
                table.theirs[sender, part.id] = min(cost, table.theirs.get((sender, part.id), math.inf))
                changed |= table.offer(part.id, cost + price * part.hop_cost, maker)
            if table.makeable[part.id] and all(input in table.entries for input in part.inputs):
                inputs = sum(table.entries[input][0] for input in part.inputs)
                changed |= table.offer(part.id, inputs + part.work_cost / problem.speed(peer.node), peer.node)
        if changed and not table.has_news:
            table.has_news = True
            peer.tell([peer.node], self._pass_on, problem)

    async def _pass_on(self, peer: Peer, problem: Problem) -> None:
        table: _Table = peer.memory["table"]
        await peer.sleep(self.gather_s * peer.random.uniform(0.5, 1.5))
        table.has_news = False
        for neighbour in peer.neighbours():
            news, price = {}, _price(peer, problem, neighbour)
            for part in problem.parts[:-1]:
                there = table.entries.get(part.id, (math.inf,))[0] + price * part.hop_cost
                if there * ROUNDING < table.theirs.get((neighbour, part.id), math.inf):
                    table.theirs[neighbour, part.id], news[part.id] = there, table.entries[part.id]
            if news:
                peer.tell([neighbour], self._hear, problem, table.round, peer.node, news)


def _price(peer: Peer, problem: Problem, neighbour: int) -> float:
    """Of the hop to it. One that routing has lost was by radio."""
    if not problem.prices:
        return 1
    return peer.distance(neighbour) if neighbour in peer.neighbours() else problem.prices[0]


def _makers(peer: Peer, parts: list[int]) -> list[int]:
    return [peer.memory["table"].entries[part][1] for part in parts]
