from collections import Counter

import pytest

from dcep.cep.reference import Reference
from dcep.errors import InputError
from tests.support import config, metrics, tables

pytestmark = pytest.mark.slow


def generated(*overrides):
    return config("query=generated", *overrides)


def levels(tree, id=-1):
    return 1 + max((levels(tree, child) for child in tree[id].children), default=0)


def achieved(run):
    readings = run.workload.readings(run.demand, run.seed, 0)
    return len(readings) / len(Reference(run.query.tree, readings).events)


@pytest.mark.parametrize("selectivity", [1, 5, 20])
@pytest.mark.parametrize("complexity", [1, 2, 3, 4])
def test_it_has_the_levels_and_the_selectivity_asked_for(complexity, selectivity):
    runs = [
        generated(f"query.complexity={complexity}", f"query.selectivity={selectivity}", f"seed={seed}")
        for seed in (11, 12)
    ]
    assert runs[0].query.text == runs[1].query.text
    assert (levels(runs[0].query.tree), len(runs[0].query.tree)) == (complexity, 2**complexity - 1)
    assert list(map(achieved, runs)) == pytest.approx([selectivity] * 2, rel=0.1)


@pytest.mark.parametrize(
    "overrides",
    [
        ["workload=periodic", "query.operators=[then]"],
        ["workload=bursty", "workload.duration_s=3000"],
        ["query.fan_in=3", "query.select=first", "query.consumption=consume", "workload.duration_s=3000"],
    ],
)
def test_other_shapes_and_sources(overrides):
    run = generated("query.complexity=3", "query.selectivity=12", *overrides)
    assert achieved(run) == pytest.approx(12, rel=0.1)


def test_operators_take_turns_from_the_root_down():
    tree = generated("query.complexity=4", "query.operators=[then,or]", "query.selectivity=20").query.tree
    assert tree[-1].kind == "then"
    assert Counter(operator.kind for operator in tree) == {"then": 1 + 4, "or": 2, "leaf": 8}


def test_a_run_reports_both_selectivities():
    run = tables("query=generated", "query.selectivity=7", "network=ideal", "workload.duration_s=100")
    assert metrics(run)["selectivity_asked"] == 7
    assert metrics(run)["selectivity_achieved"] == run["readings"].height / run["expected"].height != 7


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["query=generated", "query.selectivity=1", "query.operators=[then]"], "out of reach.*nearest is 2"),
        (["query=generated", "query.complexity=8", "query.fan_in=3"], "more than 128 leaves"),
        (["query=generated", "workload=rounds"], "rounds follows the query"),
        (["query.complexity=2"], "keys of query=generated"),
    ],
)
def test_what_cannot_be_generated_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        config(*overrides)
