"""`group by` in whole runs. Grouped queries under loss and sharing are in tests/apps/continuous."""

import pytest

from dcep.cep.splitting import compile_query
from dcep.errors import InputError
from dcep.sim.round_search import check_groups
from tests.cep.plug_ins import write_all
from tests.sim.continuous.test_generated import achieved, generated
from tests.support import metrics, tables

pytestmark = pytest.mark.slow

LANES = "workload.attributes={lane:{among:[1,2,3]}}"


def test_a_generated_query_has_its_selectivity_with_groups():
    run = generated(LANES, "query.group_by=[lane]", "query.operators=[then]", "query.within_s=10")
    assert {operator.group for operator in run.query.tree} == {("lane",)}
    assert achieved(run) == pytest.approx(5, rel=0.15)
    assert "group_by" not in generated().query.model_dump()
    with pytest.raises(InputError, match=r"query.group_by: .*\(value\), found 'lane'"):
        generated("query.group_by=[lane]")


@pytest.mark.parametrize("leaf", ["A{2}", "stddev(A.value, 3) > 1"])
def test_rounds_complete_a_query_that_groups_by_producer(tmp_path, monkeypatch, leaf):
    monkeypatch.chdir(tmp_path)
    write_all()
    run = tables(f"query.text='({leaf} group by producer) -> B'", "network=ideal", "workload.rounds=5")
    assert (metrics(run)["expected"], metrics(run)["delivery_ratio"]) == (5, 1)


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        ("A -> !C -> B group by producer", None),
        ("A{2} | C{2} group by producer", None),
        ("(A group by value) -> C", None),
        ("A -> (B & C) group by producer", "groups B and C by producer"),
        ("A{2} group by value", "one group of 'value'"),
    ],
)
def test_rounds_refuse_groups_in_which_they_would_not_meet(query, refusal):
    producers_of = {"A": [1], "B": [1], "C": [2]}.get
    if refusal:
        with pytest.raises(InputError, match=refusal):
            check_groups(compile_query(query), producers_of)
    else:
        check_groups(compile_query(query), producers_of)


def test_a_range_query_groups_by_sensor():
    query = "query.text='count(A, 60s) >= 3 group by producer'"
    run = tables("mobile_query=reactive", "network=ideal", "workload.duration_s=70", query)
    nodes = dict(run["readings"].select("reading_id", "node").rows())
    expected = run["expected"]["readings"].to_list()
    assert expected and all(len({nodes[id] for id in ids}) == 1 for ids in expected)
    assert sorted(run["notifications"]["readings"].to_list()) == sorted(expected)
