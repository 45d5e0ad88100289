from collections import defaultdict

import pytest

from dcep.archive.runfile import opened_run
from dcep.sim import recorder
from dcep.sim.run import simulate
from dcep.sim.shared import SOFTWARE, Shared, setting_of
from dcep.study.batches import attempt_each
from dcep.study.cache import Run, cached_run
from tests.support import config

SETTING = ["query=mixed_hc", "workload.rounds=2", "network=ideal", "scenario.drain_s=20"]
# A change to each key that runs may differ in, and to whatever of it the ground truth and the bounds read.
CHANGES = [
    *(
        ["placement=optimal"],
        ["adaptation=periodic"],
        ["migration.state_bytes=5000"],
        ["transport=fixed_timer"],
    ),
    *(["objective.rates=measured"], ["constraints.capacity=9"], ["communication=push_pull"], ["cep=slack"]),
    *(
        ["splitting=whole"],
        ["activation=always_on"],
        ["resource_manager=rationing"],
        ["data_store=persistent"],
    ),
    *(["dispatcher=every_copy"], ["middleware.event_bytes=999"], ["middleware.subscription_bytes=999"]),
    *(["buffer_s=1"], ["linger_s=1"]),
]


def run_of(*overrides):
    checked = config(*overrides)
    return Run.of(checked, checked.run_id())


def digests(runs, cache):
    for run in runs:
        with opened_run(cached_run(cache, run)) as file:
            yield file.summary.digests


def rows(checked, shared):
    chunks = defaultdict(list)
    simulate(checked, lambda table, chunk: chunks[table].append(chunk), shared)
    return chunks


@pytest.mark.slow
def test_runs_that_share_have_the_rows_that_they_have_alone(tmp_path):
    assert {word.split("=")[0].split(".")[0] for word, *_ in CHANGES} == SOFTWARE
    alike = [run_of(*SETTING, *change) for change in [[], *CHANGES]]
    assert len({run.setting for run in alike}) == 1
    others = "seed=2", "scenario.range_m=15", "workload.period_s=7", "faults.outage_every_s=5", "query=ls_hc"
    runs = [*alike, *(run_of(*SETTING, change) for change in others)]
    alone = list(digests(runs, tmp_path / "alone"))
    for name, order in ("forward", runs), ("backward", runs[::-1]):
        assert not any(attempt_each(order, tmp_path / name))
        assert list(digests(runs, tmp_path / name)) == alone


def test_the_second_run_takes_the_tables_of_the_first_unless_they_are_large(monkeypatch):
    first, second, shared = config(*SETTING), config(*SETTING, "placement=optimal"), Shared()
    assert setting_of(first.to_json()) == setting_of(second.to_json())
    assert rows(first, shared)["readings"][0] is rows(second, shared)["readings"][0]
    monkeypatch.setattr(recorder, "MAX_SHARED_ROWS", 10)
    shared = Shared()
    (one,), (other,) = (rows(each, shared)["links"] for each in (first, second))
    assert one is not other and one.equals(other)
