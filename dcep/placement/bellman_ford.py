"""Cost tables, after Ying et al.

Each node holds the least cost of having each part's output: made here from its inputs, or taken from a
neighbour. It broadcasts the costs that have fallen, until nothing changes. A neighbour that gains by them
broadcasts in turn, which serves as the acknowledgement: one that still seems to lack them is told by unicast.
"""

import math
from dataclasses import dataclass, field

from dcep.core.settings import Period
from dcep.placement.base import NoRoute, Unplaceable
from dcep.placement.planning import Peer, Planner
from dcep.placement.problem import ROUNDING, Plan, Problem

ECHO_GATHERS = 4  # a neighbour's own broadcast is awaited for so many times gather_s

Entries = dict[int, tuple[float, int]]  # by part: a cost, and the node that makes it


@dataclass
class _Table:
    problem: Problem
    round: int
    makeable: list[bool]  # here, by part
    entries: Entries = field(default_factory=dict)
    theirs: dict[tuple[int, int], float] = field(default_factory=dict)  # at most, by neighbour and part
    heard: set[int] = field(default_factory=set)  # neighbours, which therefore have the problem
    announced: Entries = field(default_factory=dict)  # by broadcast
    has_news: bool = False
    broadcasts: int = 0

    def offer(self, part: int, cost: float, maker: int) -> bool:
        if better := part not in self.entries or cost * ROUNDING < self.entries[part][0]:
            self.entries[part] = cost, maker
        return better


class BellmanFord(Planner, kind="bellman_ford"):
    gather_s: Period = 0.1  # the mean wait before a node passes on what has changed
    settle_s: Period = 2.5  # for which the sink's own cost must stand
    broadcast: bool = True  # false tells each neighbour by an acknowledged unicast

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

    def _hear(self, peer: Peer, problem: Problem | None, round: int, sender: int, entries: Entries) -> None:
        """The problem is left out for those who should have it by now."""
        table: _Table | None = peer.memory.get("table")
        if problem and (not table or table.round < round):
            makeable = [problem.fits(part, peer.node) for part in problem.parts]
            table = peer.memory["table"] = _Table(problem, round, makeable)
        if not table or table.round != round:
            return
        problem = table.problem
        if entries:
            table.heard.add(sender)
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
            peer.tell([peer.node], self._pass_on)

    async def _pass_on(self, peer: Peer) -> None:
        table: _Table = peer.memory["table"]
        await peer.sleep(self.gather_s * peer.random.uniform(0.5, 1.5))
        table.has_news = False
        if self.broadcast and self._announce(peer, table):
            broadcasts = table.broadcasts
            await peer.sleep(ECHO_GATHERS * self.gather_s)
            if table.has_news or table.broadcasts > broadcasts:  # the last one sees to those who lag
                return
        self._tell_laggards(peer, table)

    def _announce(self, peer: Peer, table: _Table) -> bool:
        """False if it takes more than a frame."""
        news = {part: entry for part, entry in table.entries.items() if entry != table.announced.get(part)}
        news.pop(table.problem.parts[-1].id, None)
        message = None if table.announced else table.problem, table.round, peer.node, news
        if not peer.fits_frame(*message):
            return False
        if news:
            peer.broadcast(self._hear, *message)
            table.announced |= news
            table.broadcasts += 1
        return True

    def _tell_laggards(self, peer: Peer, table: _Table) -> None:
        """Each neighbour, of what would lower its costs as far as they are known here."""
        problem = table.problem
        for neighbour in peer.neighbours():
            news, price = {}, _price(peer, problem, neighbour)
            for part in problem.parts[:-1]:
                there = table.entries.get(part.id, (math.inf,))[0] + price * part.hop_cost
                if there * ROUNDING < table.theirs.get((neighbour, part.id), math.inf):
                    table.theirs[neighbour, part.id], news[part.id] = there, table.entries[part.id]
            if news:
                query = None if self.broadcast and neighbour in table.heard else problem
                peer.tell([neighbour], self._hear, query, table.round, peer.node, news)


def _price(peer: Peer, problem: Problem, neighbour: int) -> float:
    """Of the hop to it. One that routing has lost was by radio."""
    if not problem.prices:
        return 1
    return peer.distance(neighbour) if neighbour in peer.neighbours() else problem.prices[0]


def _makers(peer: Peer, parts: list[int]) -> list[int]:
    return [peer.memory["table"].entries[part][1] for part in parts]
