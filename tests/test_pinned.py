import pytest

from dcep.locations import ROOT
from dcep.study.options import GROUPS, options
from tests.pinned import found, pinned

PINNED = pinned()


@pytest.mark.slow
@pytest.mark.parametrize("overrides", PINNED, ids=lambda overrides: PINNED[overrides][1])
def test_a_run_keeps_its_id_and_its_rows(overrides, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert found(overrides) == PINNED[overrides]


def test_every_option_has_a_pinned_run():
    words = {word for overrides in PINNED for word in overrides.split()}
    lacking = {f"{group}={option}" for group in GROUPS for option in options(group)} - words
    assert lacking <= {"scenario=trace", "workload=trace", "workload=rounds"}  # a path or default picks them
