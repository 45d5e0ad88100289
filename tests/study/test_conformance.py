"""The conformance test passes the example, and fails policies that deserve it."""

from pathlib import Path

import polars as pl
import pytest

from dcep import check_policy
from dcep.study.conformance._runs import _breach
from dcep.study.project import create_project
from tests.placement.plug_ins import AT_SINK, QUICK, source, write
from tests.support import tables

pytestmark = pytest.mark.slow

FEW = ["network=ideal", "scenario=lm_hd_chain"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(Path())


def test_the_example_conforms():
    assert check_policy("halfway", *FEW, "placement.share=0.7").startswith("8 runs notified exactly")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "return {each.id: host(view.source(next(iter({'A', 'B'})))) for each in operators}",
            r"not deterministic.*\nIn the table hosts, row 0 differs in .*node",
        ),
        (
            "asked.append(1); return {each.id: host(len(asked)) for each in operators}",
            "not deterministic",
        ),
        (
            f"if len(operators) > 5: raise NoRoute\n        {AT_SINK}",
            r"breaks the invariant: it never decided: .* so operators stay on node 0\n  dcep run ",
        ),
        ("raise Unplaceable('no idea')", "placed no query in any of 8 runs: no idea"),
    ],
    ids=["set order", "state", "waits for ever", "places nothing"],
)
def test_a_bad_policy_fails(body, message):
    write(source(body, top="asked = []"))
    with pytest.raises(AssertionError, match=f"^placement=mine does not conform: .*{message}"):
        check_policy("mine", *FEW)


def test_the_command_fails_with_the_cause(dcep):
    write(source("1 / 0"))
    succeeded, _, err = dcep("conform", "mine")
    assert not succeeded and "raised ZeroDivisionError: division by zero (config/placement/mine.py:9)" in err


def test_a_policy_that_is_left_to_wait_for_ever_notifies_nothing():
    write(source("raise NoRoute"))
    log = tables(*QUICK, "placement=mine", "middleware.placement_patience_s=null")
    assert _breach(log) == "0 of 5 events were notified, with 0 of 3 operators placed"


def test_false_positives_are_a_breach_and_duplicates_are_unless_there_are_replicas():
    write(source("return {each.id: replicate([0, 1]) for each in operators}", "replicates = True"))
    log = tables(*QUICK, "placement=mine", "buffer_s=inf")
    assert _breach(log) is None
    assert "duplicates without any replica" in _breach(log | {"hosts": log["hosts"].filter(replica=0)})
    false = log["notifications"].with_columns(pl.col("expected_id").shift())
    assert _breach(log | {"notifications": false}) == "1 false positive"


def test_a_spread_operator_excuses_no_duplicate():
    body = "return {each.id: by_group('id', [0, 1]) for each in operators}"
    write(source(body, "spreads = True", top="from dcep import by_group"))
    grouped = "query.text=A -> B within 5s group by id", "workload.attributes={id:{among:[1,2,3]}}"
    log = tables("network=ideal", "workload=poisson", "workload.duration_s=20", "placement=mine", *grouped)
    assert _breach(log) is None and log["hosts"]["replica"].max() == 1
    twice = pl.concat([log["notifications"], log["notifications"].head(1)])
    assert _breach(log | {"notifications": twice}) == "1 duplicate without any replica"


def test_a_policy_that_fails_only_on_groups_fails():
    write(source(f"assert not operators[0].group\n        {AT_SINK}"))
    with pytest.raises(AssertionError, match=r"(?s)does not conform: .*group by id"):
        check_policy("mine", *FEW)


def test_a_policy_that_places_by_class_is_given_classes():
    grouped = "query.text=A -> B within 5s group by producer"
    assert "notified exactly" in check_policy("roadside", *FEW, grouped, "seed=1")
