import random
from itertools import combinations

import polars as pl
import pytest

from dcep.cep.limits import Limits
from dcep.cep.pulls import pulls_of
from dcep.cep.reference import Evaluator
from dcep.cep.splitting import compile_query
from dcep.errors import InputError
from dcep.placement.communication import Tariff, cheapest_steps, pulled_steps
from dcep.placement.goals import Objective
from dcep.placement.rates import Rate, expected_rates
from tests.support import config, metrics, readings, tables

TARIFF, OBJECTIVE = Tariff(28, 136, 1), Objective()
SHAPES = [
    "A -> B",
    "A & B & C",
    "A -> !B -> C",
    "A -> B -> C -> D",
    "(A & B) -> (C | D)",
    "A -> B+ -> (C & D)",
]
STATIC = ["scenario=lm_hd_chain", "network=ideal", "workload=poisson", "workload.duration_s=200"]
SKEWED = [*STATIC, "workload.period_s_by_stream={A:25,E:0.2}", "workload.attributes={id:{among:[1,2,3,4,5]}}"]
PULL = "communication=push_pull"


def rates_of(tree, hz):
    return expected_rates(tree, lambda stream: Rate(hz[stream], 64), OBJECTIVE, {})


def enumerated(tree, rates):
    """The cost of each set of pulls in which a leaf has one at most, and an operator one trigger."""
    pulls = [pull for operator in tree for pull in pulls_of(operator, tree)]
    sources = dict.fromkeys(range(len(tree)), 1)
    for chosen in (each for size in range(4) for each in combinations(pulls, size)):
        waiting = [leaf.id for pull in chosen for leaf in pull.leaves]
        triggers = {(pull.operator.id, pull.trigger) for pull in chosen}
        if len(set(waiting)) == len(waiting) and len(triggers) == len(dict(triggers)):
            pushed = sum(TARIFF.pushing(rates[x.id]) for x in tree if x.stream and x.id not in waiting)
            yield pushed + sum(pulled_steps(pull, rates, TARIFF, OBJECTIVE, sources).cost for pull in chosen)


def test_the_choice_of_steps_equals_enumeration():
    pulling = 0
    for seed in range(150):
        chance = random.Random(seed)
        tree = compile_query(f"{chance.choice(SHAPES)} within 2s {chance.choice(['', 'select each reuse'])}")
        rates = rates_of(tree, {stream: 10 ** chance.uniform(-3, 1) for stream in "ABCD"})
        steps = cheapest_steps(tree, rates, TARIFF, OBJECTIVE, dict.fromkeys(range(len(tree)), 1))
        assert steps.cost == pytest.approx(min(enumerated(tree, rates)))
        pulling += len(steps.pulls) > 1
    assert pulling > 15


@pytest.mark.parametrize("clauses", ["select each reuse", "select last reuse"])
@pytest.mark.parametrize("sign", ["&", "->"])
def test_expected_rates_are_those_of_poisson_streams(sign, clauses):
    chance, hz, seconds = random.Random(1), {"A": 0.2, "B": 0.6}, 8000
    samples = sorted((chance.uniform(0, seconds), s, 0) for s in hz for _ in range(round(hz[s] * seconds)))
    tree = compile_query(f"A {sign} B within 3s {clauses}")
    found = len(list(Evaluator(tree, Limits()).matches(readings(samples))))
    assert rates_of(tree, hz)[2].events_hz == pytest.approx(found / seconds, rel=0.06)


def exact(*overrides):
    run = tables(*overrides)
    found = metrics(run)
    assert (found["delivery_ratio"], found["false_positives"], found["duplicates"]) == (1, 0, 0)
    return run, found


@pytest.mark.slow
@pytest.mark.parametrize("placement", ["centralized", "heuristic", "one_hop_neighbors"])
@pytest.mark.parametrize("text", ["A -> E within 2s", "E -> A within 2s", "A & E within 1s"])
def test_a_frequent_stream_stays_at_its_source(placement, text):
    case = *SKEWED, f"placement={placement}", f"query.text={text}"
    (_, push), (run, pull) = exact(*case), exact(*case, PULL)
    assert (
        pull["event_bytes"] < 0.2 * push["event_bytes"]
        and pull["overhead_bytes"] < 0.3 * push["overhead_bytes"]
    )
    assert pull["request_bytes"] and not push["request_bytes"]
    assert run["contents"].drop_nulls("event_id").select(pl.col("event_id").is_unique().all()).item()


@pytest.mark.slow
def test_a_predicate_keeps_more_back():
    text = "query.text=E as e -> A as a {} within 5s select each reuse"
    plain, tested = (exact(*SKEWED, PULL, text.format(where))[1] for where in ("", "where a.id == e.id"))
    assert tested["event_bytes"] < 0.35 * plain["event_bytes"]


@pytest.mark.slow
def test_equal_rates_are_pushed():
    case = *STATIC, "placement=producer_consumer", "query.text=A -> E within 2s"
    (_, push), (_, pull) = exact(*case), exact(*case, PULL)
    assert (pull["request_bytes"], pull["event_bytes"]) == (0, push["event_bytes"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "surprise",
    [
        ["query.text=A -> E within 2s", "objective.declared_hz={A:5,E:0.04}"],
        ["query.text=E[value > 99.5] -> F within 2s", "workload.period_s_by_stream={E:0.2,F:0.5}"],
    ],
)
def test_operators_learn_what_was_not_declared(surprise):
    case = *SKEWED, "placement=producer_consumer", PULL, *surprise
    learning, keeping = exact(*case)[1], exact(*case, "communication.learns=false")[1]
    assert learning["overhead_bytes"] < 0.5 * keeping["overhead_bytes"]


def test_push_is_what_runs_do_unless_told():
    assert "communication" not in config().model_dump()
    assert config("placement=mobility_aware").communication.kind == "push_pull"
    assert config("placement=mobility_aware", "communication=push").communication.kind == "push"
    assert config("placement=mobility_aware", "buffer_s=1").communication is None


@pytest.mark.parametrize(
    ("other", "message"), [("buffer_s=5", "needs buffer_s=inf"), ("proximity=warning", "only to continuous")]
)
def test_what_cannot_pull_is_refused(other, message):
    with pytest.raises(InputError, match=f"^communication: .*{message}"):
        config(PULL, other)
