"""Policies that run as protocols: they learn what they need by asking other nodes."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, NoRoute, Policy, View
from dcep.placement.problem import Hops, Plan, Problem, Ways

Step = Callable[..., Any]  # called with the peer that it runs on; a function or a coroutine


class Peer(View, Protocol):
    """One node, as a protocol sees it. Arguments and answers are copied, and charged by their size."""

    @property
    def memory(self) -> dict[str, Any]:
        """This node's, for this query."""

    @property
    def left_s(self) -> float:
        """Until whoever asked for this step stops waiting. At 0, nothing more is asked of anyone."""

    def ask(
        self, nodes: Iterable[int], step: Step, *arguments: Any, wait_s: float | None = None
    ) -> Awaitable[dict[int, Any]]:
        """Runs `step` on each of `nodes`. Gives the answers that came in time, less those that were None."""

    def tell(self, nodes: Iterable[int], step: Step, *arguments: Any) -> None:
        """The same, without waiting."""

    def broadcast(self, step: Step, *arguments: Any) -> None:
        """Runs `step` on whoever decodes one frame, which is neither acknowledged nor repeated."""

    def ask_neighbours(
        self, step: Step, *arguments: Any, wait_s: float | None = None
    ) -> Awaitable[dict[int, Any]]:
        """The same, with answers as from `ask`. It stops waiting when all known neighbours have answered."""

    def fits_frame(self, *arguments: Any) -> bool:
        """Whether a broadcast can hold them."""

    def sleep(self, seconds: float) -> Awaitable[None]: ...

    def distance(self, destination: int) -> float:
        """Its `hops`, each at its price in the objective."""

    @property
    def far(self) -> float:
        """More than any distance."""

    @property
    def range_m(self) -> float:
        """That the radios have nominally."""

    def lines(self) -> dict[int, float]:
        """Its neighbours over a backhaul's wires and cellular links, with their `distance`."""

    def held_bytes(self) -> dict[int, int]:
        """By this query's operators here: the bytes of the events that a move would send, if any."""

    def true_ways(self) -> Ways | None:
        """Of every pair, now, if there is a backhaul. Only an oracle may ask."""

    def true_neighbours(self) -> list[list[int]]:
        """Of every node, now. Only an oracle may ask."""


class Planner(Policy):
    @abstractmethod
    async def plan(self, problem: Problem, plan: Plan, peer: Peer) -> Plan:
        """Runs on the sink. `plan` is the present one, or at first `problem.start()`."""

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        raise TypeError("a planner is asked for a plan")


class Schedule(NamedTuple):
    plans: list[tuple[float, Plan]]  # each with the time at which it is due, ascending
    cost: float  # that it is predicted to have on average, with its moves
    staying_cost: float  # that of the present plan


class Scheduler(Planner):
    """A planner whose later plans look ahead, and say when to move."""

    @abstractmethod
    async def schedule(self, problem: Problem, plan: Plan, peer: Peer) -> Schedule:
        """In place of `plan`, once the query runs."""


async def await_routes(problem: Problem, peer: Peer) -> None:
    """To the sources, for up to half of the time. After that, a policy makes do with what is known."""
    until_s = peer.left_s / 2
    sources = {part.pin for part in problem.parts if part.stream and part.pin is not None}
    while peer.left_s > until_s and any(hops_if_known(peer, source) is None for source in sources):
        await peer.sleep(1)


async def measured(peer: Peer, pairs: Iterable[tuple[int, int]]) -> Hops:
    """Asks the second node of each pair for its distance to the first. No answer counts as very far."""
    wanted = sorted((other, node) for other, node in pairs if other != node)
    asked = dict.fromkeys(node for _, node in wanted)
    if peer.on_demand:  # a distance takes a search, so each node is told which of them matter
        answers = await peer.ask(asked, _own_distances, sorted(set(wanted)))
    else:
        answers = await peer.ask(asked, _distances, sorted({other for other, _ in wanted}))
    known = {(other, node): hops for node, each in answers.items() for other, hops in each.items()}
    return lambda a, b: 0 if a == b else known.get((a, b), known.get((b, a), peer.far))


def _distances(peer: Peer, others: list[int]) -> dict[int, float]:
    return {other: hops for other in others if (hops := distance_if_known(peer, other)) is not None}


def _own_distances(peer: Peer, pairs: list[tuple[int, int]]) -> dict[int, float]:
    return _distances(peer, [other for other, node in pairs if node == peer.node])


def distance_if_known(peer: Peer, node: int) -> float | None:
    try:
        return peer.distance(node)
    except NoRoute:
        return None


def hops_if_known(view: View, node: int) -> int | None:
    try:
        return view.hops(node)
    except NoRoute:
        return None
