"""The integer program against enumeration, alone and in whole runs."""

import json
import math
import random
from collections import Counter
from itertools import product

import pytest

from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.placement.bookings import Room
from dcep.placement.integer_program import IntegerProgram
from dcep.placement.optimal import best_plan
from dcep.placement.solvers import programme
from dcep.placement.terrain import on_graph
from tests.archives import findings
from tests.placement.problems import (
    all_plans,
    cost,
    graph_of,
    hops_of,
    is_feasible,
    random_edges,
    random_problem,
)
from tests.support import config, metrics, tables

pytestmark = pytest.mark.slow


def operators(problem, plan):
    return Counter(plan[part.id] for part in problem.parts for _ in part.operators)


class Case:
    """Queries on a random graph. With three, the first and the last do not run at the same time."""

    def __init__(self, seed):
        chance = random.Random(seed)
        edges = random_edges(chance, nodes := chance.randint(3, 5))
        self.terrain, self.hops = on_graph(graph_of(edges, nodes)), hops_of(edges, nodes)
        own = [chance.choice([1, 2, None]) for _ in range(nodes)]
        self.problems = [
            random_problem(
                chance,
                nodes,
                chance.randint(1, 2),
                chance.choice(["A", "ABCD"]),
                load=chance.choice([0, 0, 3]),
                capacity=own.__getitem__,
                bound_s=chance.choice([None, None, 0.003, 0.005]),
            )
            for _ in range(chance.randint(2, 3))
        ]
        self.weights = [chance.uniform(0.3, 3) for _ in self.problems]
        places = {node: chance.choice([0, 1, 1, 2]) for node in range(nodes) if chance.random() < 0.9}
        self.rooms = [Room((at, at + 1), places) for at in range(len(self.problems) - 1)]
        alone = [
            [plan for plan in all_plans(each, nodes) if is_feasible(each, plan, self.hops)]
            for each in self.problems
        ]
        self.least = min(map(self.cost, filter(self.fits, product(*alone))), default=None)

    def fits(self, plans):
        return all(
            count <= room.places.get(node, math.inf)
            for room in self.rooms
            for node, count in sum(
                (operators(self.problems[at], plans[at]) for at in room.sharers), Counter()
            ).items()
        )

    def cost(self, plans):
        return sum(
            w * cost(p, plan, self.hops)
            for w, p, plan in zip(self.weights, self.problems, plans, strict=True)
        )

    def solve(self):
        plans, verdict = IntegerProgram.option().solve(self.problems, self.weights, self.rooms, self.terrain)
        if plans:
            assert self.fits(plans) and all(map(is_feasible, self.problems, plans, [self.hops] * len(plans)))
            assert verdict.cost == pytest.approx(self.cost(plans))
        return plans, verdict


@pytest.mark.parametrize("streams", ["ABCDEFGH", "AB"])
def test_without_constraints_the_solver_equals_optimal(streams):
    for seed in range(25):
        chance = random.Random(seed)
        edges = random_edges(chance, nodes := chance.randint(2, 12))
        problem, terrain = (
            random_problem(chance, nodes, chance.randint(1, 5), streams),
            on_graph(graph_of(edges, nodes)),
        )
        (plan,), bound, limit = programme.solved([problem], [1], [], terrain, policy="", branches=2000)
        least = cost(problem, best_plan(problem, terrain), hops := hops_of(edges, nodes))
        assert (cost(problem, plan, hops), bound, limit) == (
            pytest.approx(least),
            pytest.approx(least),
            None,
        ), seed


def test_it_equals_enumeration_under_constraints():
    outcomes = Counter()
    for seed in range(60):
        case = Case(seed)
        plans, verdict = case.solve()
        assert verdict.limit is None and (plans is None) == (case.least is None), seed
        if plans:
            assert (verdict.cost, verdict.gap) == (pytest.approx(case.least), 0), seed
            case.rooms = []
        outcomes["none" if not plans else "bound" if case.solve()[1].cost < verdict.cost else "free"] += 1
    assert min(outcomes[each] for each in ("none", "bound", "free")) > 5


@pytest.mark.parametrize("options", [{"time_limit": 0}, {"node_limit": 0}, {"mip_max_improving_sols": 1}])
@pytest.mark.filterwarnings("ignore:Unrecognized options")
def test_the_gap_bounds_the_distance_to_the_optimum(monkeypatch, options):
    """What can be enumerated is too easy for the policy's own limits, so the solver gets harsher ones."""
    milp, missed = programme.milp, 0
    harsh = options | {"presolve": False}
    monkeypatch.setattr(programme, "milp", lambda *given, **named: milp(*given, **named | {"options": harsh}))
    for seed in range(30):
        case = Case(seed)
        plans, verdict = case.solve()
        if plans:
            assert verdict.bound - 1e-6 <= case.least <= verdict.cost + 1e-6, seed
            assert 1 - case.least / verdict.cost - 1e-6 <= verdict.gap <= 1, seed
            missed += verdict.cost > case.least + 1e-6
        else:
            assert verdict.limit or case.least is None, seed
    assert missed


STILL = (
    "scenario=lm_hd_chain",
    "network=ideal",
    "placement=integer_program",
)  # B, D, E and F are on 2, 8, 12 and 19
TWO = (
    *STILL,
    "workload=periodic",
    "workload.duration_s=20",
    "workload.period_s_by_stream={B:4,D:4,E:0.5,F:0.5}",
)
TWO += "query.text=B & D", 'queries.others=[{text:"E & F",sink:3}]'
# Only two nodes take operators. Each query is cheaper on 10, and the heavy second one by far more.
SCARCE = "constraints.total_capacity=0", "constraints.total_capacities={10:3,0:3}", "splitting=whole"


def homes(run):
    return dict(run["hosts"].select("query_id", "node").rows())


def test_a_run_without_constraints_has_the_hosts_of_optimal():
    case = "query=ls_hc", "queries.copies=1", "queries.sinks=2", "workload.rounds=2", "network=ideal"
    found = tables(*case, "placement=integer_program")
    assert found["hosts"].equals(tables(*case, "placement=optimal")["hosts"])
    assert (metrics(found)["optimality_gap"], metrics(found)["solver_timeouts"]) == (0, 0)


@pytest.mark.parametrize("start_s", [0, 8])
def test_it_keeps_room_for_the_query_that_gains_most(start_s):
    case = *TWO, *SCARCE, "query.sink=9", f'queries.others=[{{text:"E & F",sink:3,start_s:{start_s}}}]'
    joint, in_turn = tables(*case), tables(*case, "placement=optimal")
    assert (homes(joint), homes(in_turn)) == ({0: 0, 1: 10}, {0: 10, 1: 0})
    assert (
        metrics(joint)["usage_bytes"] < metrics(in_turn)["usage_bytes"]
        and metrics(joint)["delivery_ratio"] == 1
    )
    assert joint["solutions"].select("queries", "limit", "gap").rows() == [(2, None, 0)] * 2


def test_a_query_that_has_left_takes_no_room():
    later = 'queries.others=[{text:"E & F",sink:3,start_s:12,lead_s:2}]'
    assert homes(tables(*TWO, *SCARCE, "query.sink=9", "query.end_s=9", later)) == {0: 10, 1: 10}


@pytest.mark.parametrize("placement", ["integer_program", "optimal", "centralized", "fermat"])
def test_a_query_that_does_not_fit_is_refused_and_the_others_run(placement):
    run = tables(
        *TWO,
        *SCARCE,
        "constraints.total_capacities={0:4}",
        "queries.others=[]",
        "queries.copies=1",
        f"placement={placement}",
    )
    assert len(homes(run)) == 1 and run["unplaced"].height == 3
    assert (metrics(run)["infeasible_plans"], metrics(run)["delivery_ratio"]) == (1, 0.5)


def test_the_delay_bound_refuses_only_the_query_that_cannot_meet_it():
    run = tables(
        *TWO, "constraints.total_capacity=2", "constraints.delay_s=0.01"
    )  # F is 16 hops from its sink
    assert set(homes(run)) == {0} and set(run["unplaced"]["reason"]) == {"no plan meets the constraints"}


def test_too_large_a_program_refuses_every_query(monkeypatch):
    monkeypatch.setattr(programme, "MAX_VARIABLES", 300)  # which one query alone would not exceed
    run = tables(*TWO, *SCARCE, "query.sink=9")
    assert not homes(run) and "integer_program takes at most 300" in run["unplaced"]["reason"][-1]


def test_a_run_that_the_clock_cut_short_is_marked(dcep, tmp_path, monkeypatch):
    milp = programme.milp
    monkeypatch.setattr(  # a machine so slow that any limit is too short
        programme,
        "milp",
        lambda *given, options, **named: milp(
            *given,
            **named,
            options={"time_limit": 0, "presolve": False} if options["time_limit"] == 60 else {},
        ),
    )
    _, out, err = dcep(
        "run", *TWO, *SCARCE, "query.sink=9", "placement.time_limit_s=60", "--out", tmp_path, "--json"
    )
    found = json.loads(out)
    assert (found["solver_timeouts"], found["delivery_ratio"]) == (2, 1) and 0 < found["optimality_gap"] < 1
    assert "not repeatable" in err and Archive(tmp_path).table("solutions").collect()["limit"][0] == "time"
    monkeypatch.undo()
    assert "not repeatable" in findings(tmp_path, "unchecked", rerun=1)["rerun"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["constraints.total_capacities={x:1}"], "constraints.total_capacities: there is no node 'x'"),
        (
            ["constraints.total_capacity=2", "queries.copies=1", "adaptation=periodic"],
            "a move could break it",
        ),
        (["constraints.total_capacity=2", "queries.copies=1", "placement=automatic"], "could break it"),
        (["constraints.total_capacity=1", "constraints.pinned={0:4,2:4}"], "node 4 has a capacity of 1"),
    ],
)
def test_refused_before_the_run(overrides, message):
    with pytest.raises(InputError, match=message):
        config(*overrides)
