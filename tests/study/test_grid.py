import json
import shlex
from itertools import groupby

import pytest
from hypothesis import given, strategies as st

from dcep.analysis.spec import Study, Sweep
from dcep.errors import InputError
from dcep.study.batches import make_batches
from dcep.study.cache import Run
from dcep.study.overrides import one_value_each, repeating_command, split_words
from dcep.study.plan import plan_study

UNTIL = "until.metric=delivery_ratio until.half_width=0.1 until.max_seeds=30"


def plan(overrides):
    return plan_study(Study(title="test"), split_words(overrides))


def rows(planned, *keys):
    return list(zip(*(planned.columns[key] for key in keys), strict=True))


def test_keys_vary_together_and_figures_follow_the_first():
    planned = plan("seed=1,2 scenario.nodes=25,50 buffer_s=0,3 zip=[scenario.nodes,buffer_s]")
    assert rows(planned, "scenario.nodes", "buffer_s", "seed") == [
        (25, 0, 1),
        (25, 0, 2),
        (50, 3, 1),
        (50, 3, 2),
    ]
    assert planned.swept == {"sweep": ["scenario.nodes"]}


@pytest.mark.parametrize(
    ("overrides", "swept"),
    [
        (
            "scenario.nodes=25,25,50 buffer_s=0,1,2 zip=[scenario.nodes,buffer_s]",
            ["scenario.nodes", "buffer_s"],
        ),
        (
            "scenario=lm_hd_chain,lm_hd_rwp scenario.speed=1,2 buffer_s=0,1 zip=[scenario.speed,buffer_s]",
            ["scenario", "scenario.speed", "buffer_s"],
        ),
    ],
)
def test_runs_that_the_first_key_does_not_tell_apart_are_never_averaged(overrides, swept):
    assert plan(overrides).swept == {"sweep": swept}


def test_each_exclusion_counts():
    planned = plan(
        "placement=centralized,heuristic buffer_s=0,1,inf "
        "exclude={placement:centralized,buffer_s:[1.0,inf]} exclude={placement:heuristic,buffer_s:0}"
    )
    assert rows(planned, "placement", "buffer_s") == [
        ("centralized", 0),
        ("heuristic", 1),
        ("heuristic", float("inf")),
    ]


def test_a_studys_exclusion_spares_other_sweeps_and_survives_narrowing():
    sweeps = {"a": Sweep(overrides=["buffer_s=1,2"]), "b": Sweep(overrides=["seed=5"])}
    study = Study(title="test", overrides=["exclude={buffer_s:2}"], sweeps=sweeps)
    assert rows(plan_study(study), "buffer_s", "seed") == [(1, 1), (float("inf"), 5)]
    assert rows(plan_study(study, ["buffer_s=7"]), "buffer_s", "seed") == [(7, 1), (7, 5)]


def test_added_seeds_follow_the_highest_in_doubling_rounds():
    overrides = ["seed=9,1,2,3,4", *UNTIL.split()]
    planned = plan_study(Study(title="test"), overrides, seeds=7)
    assert planned.columns["seed"] == [9, 1, 2, 3, 4, 10, 11]
    assert planned.until.looks(planned.first_seeds) == [5, 10, 20, 30]


def test_a_seed_that_a_later_round_adds_can_be_excluded():
    overrides = ["seed=range(5)", "exclude={seed:6}", *UNTIL.split()]
    assert plan_study(Study(title="test"), overrides, seeds=8).columns["seed"] == [0, 1, 2, 3, 4, 5, 7]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("seed=1,2 buffer_s=1,2,3 zip=[seed,buffer_s]", "zip: .* seed has 2, buffer_s has 3"),
        ("seed=1,2 buffer_s=1,2 zip=[seed,bufer_s]", "zip: .* bufer_s no values; did you mean buffer_s"),
        ("seed=1,2 buffer_s=1,2 zip=seed,buffer_s", "zip: expected two keys"),
        ("seed=1,2 zip=[seed,seed]", "named twice"),
        ("placement=centralized,heuristic exclude={placement:centralised}", "did you mean centralized"),
        ("seed=1,2 exclude={sed:1}", "exclude: .* sed no values"),
        ("seed=1,2 exclude={seed:[1,3]}", "seed is never 3"),
        ("seed=1,2 exclude=seed:1", "exclude: expected keys and values, in quotes"),
        ("seed=1,2 exclude={seed:[1,2]}", "leaves no run"),
        (f"seed=1,2 {UNTIL}", "at least 5 seeds"),
        (f"seed=range(40) {UNTIL}", "until.max_seeds: expected at least"),
        (f"seed=range(5) {UNTIL} until.metric=delivery", "until.metric: .* did you mean delivery_ratio"),
        (f"seed=range(5) {UNTIL} until.max_seeds=1000000 buffer_s=0,1", "at most 1,000,000 runs"),
        ("seed=range(5) until.metric=delivery_ratio", "until.half_width: is missing"),
    ],
)
def test_bad_input_names_its_key(overrides, message):
    with pytest.raises(InputError, match=message):
        plan(overrides)


_texts = st.text("ab1.e_ '\"\\$`,:=[]{}()<>;é\n") | st.sampled_from(["null", "True", "inf", "1_0", "a.b/c"])
_scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _texts
_keys = st.sampled_from(["A", "a b", "x.y", "a:b", "1_0", "1.10"])
_values = st.recursive(_scalars, lambda inner: st.lists(inner) | st.dictionaries(_keys, inner), max_leaves=5)


@given(_values, _texts)
@pytest.mark.slow
def test_the_repeating_command_gives_the_same_values_through_a_shell(value, text):
    point = {"middleware.any": value, "query.text": text}
    assert repr(one_value_each(shlex.split(repeating_command("id", point))[2:-2])) == repr(point)


def _runs(count, per_seed):
    return [
        Run(str(id), json.dumps({"placement": id, "seed": id % (count // per_seed)}), "")
        for id in range(count)
    ]


@pytest.mark.parametrize(("count", "slots", "expected"), [(0, 2, 0), (3, 8, 3), (40, 2, 2), (4001, 2, 6)])
def test_batches_hold_each_run_once_and_mix_neighbours(count, slots, expected):
    batches = [[int(run.id) for run in batch] for batch in make_batches(_runs(count, 1), slots)]
    assert len(batches) == expected and sorted(id for batch in batches for id in batch) == list(range(count))
    assert all(abs(len(batch) - count / expected) < 1 for batch in batches)
    assert all(abs(2 * sum(id % 2 for id in batch) - len(batch)) <= 2 for batch in batches)


def test_policies_take_turns_to_come_first():
    (batch,) = make_batches(_runs(9, 3), 1)
    assert [int(run.id) // 3 for run in batch[::3]] == [0, 1, 2]


def test_runs_of_one_setting_follow_each_other_in_a_batch():
    for batch in make_batches(_runs(2048, 16), 2):
        assert [len(list(alike)) for _, alike in groupby(batch, lambda run: run.setting)] == [16] * 32
