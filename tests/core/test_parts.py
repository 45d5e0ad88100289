"""Plug-ins of the groups that a config chooses: the examples, their identity, and their faults."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.locations import TEMPLATE
from dcep.study.conformance import _runs, scenario, transport, workload
from dcep.study.plan import plan_study
from dcep.study.project import create_project
from tests.placement.plug_ins import QUICK, source
from tests.support import config, metrics, tables

EXAMPLES = sorted(TEMPLATE.glob("config/*/*.py"))
OWN = {"scenario": "levy", "workload": "drifting", "transport": "backoff", "adaptation": "impatient"}
FAST = ["network=ideal", "scenario.range_m=200", "workload.rounds=2"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(Path())


def edit(name, old, new):
    [path] = Path("config").glob(f"*/{name}.py")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_is_short_and_needs_only_public_names(path):
    assert len(path.read_text().splitlines()) < 60
    assert not re.search(r"^\s*(from|import) dcep\.", path.read_text(), re.MULTILINE)


def test_an_edit_changes_the_ids_of_the_runs_that_use_it_and_of_no_others():
    def ids():
        return {name: config(f"{group}={name}").run_id() for group, name in OWN.items()}

    for name in OWN.values():
        before = ids()
        edit(name, "Check it", "Test it")
        assert [each for each, id in ids().items() if id != before[each]] == [name]


def test_a_default_is_read_anew_and_a_projects_fragment_holds_for_a_plug_in_too():
    Path("config/scenario/_phases.yaml").write_text("warmup_s: 45\n")
    assert config("scenario=levy").scenario.alpha == 1.5
    edit("levy", "Field(1.5,", "Field(1.25,")
    levy = config("scenario=levy", "scenario.sources_at={G:[1,1]}").scenario
    assert (levy.alpha, levy.warmup_s, "".join(levy.sources_at)) == (1.25, 45, "ABCDEFG")


@pytest.mark.parametrize(
    ("helper", "module"),
    [
        ("helper.py", "helper"),
        ("helper/__init__.py", "helper"),
        ("lib/helper.py", "lib.helper"),
        ("config/placement/_helper.py", "_helper"),
        ("config/placement/_helper.py", "config.placement._helper"),
        ("config/placement/_helper/__init__.py", "_helper"),
    ],
)
def test_a_module_of_the_project_that_a_plug_in_imports_is_part_of_it(helper, module):
    def hosts(name):
        return set(tables(*QUICK, f"placement={name}")["hosts"]["node"])

    Path(helper).parent.mkdir(exist_ok=True)
    for name in "one", "two":
        text = source("return {each.id: host(NODE) for each in operators}", top=f"from {module} import NODE")
        Path(f"config/placement/{name}.py").write_text(text)
    ids = set()
    for node in 1, 2:
        Path(helper).write_text(f"NODE = {node}\n")
        assert hosts("one") == hosts("two") == {node}
        ids.add(config("placement=one").run_id())
    assert len(ids) == 2


def test_a_script_that_is_named_like_a_library_is_no_part_of_a_plug_in():
    Path("pydantic.py").write_text("raise SystemExit")
    assert [len(each.files) for each in config("scenario=levy").sources()] == [1]


def test_the_flights_of_the_levy_walk_have_a_pareto_tail():
    far = ["scenario.width_m=1e7", "scenario.height_m=1e7", "scenario.connected_start=false"]
    _, seconds, metres = config("scenario=levy", *far).scenario.checked_movement(1, 4000).legs()
    assert np.allclose(metres / seconds, 0.25, atol=1e-3) and len(metres) > 3000
    assert np.mean(metres > 8) == pytest.approx((2 / 8) ** 1.5, abs=0.02)


def test_the_waits_of_backoff_double_up_to_their_limit():
    lossy = ["network.edge_loss=0.6", "network.max_attempts=1", "middleware.resend_jitter=0"]
    run = tables("transport=backoff", "transport.max_doublings=2", "workload.rounds=10", *lossy)
    copies = run["messages"].filter(pl.col("kind") != "ack", hop=0).join(run["contents"], on="message_id")
    waits = {
        (first["resend"], second["time_ns"] - first["time_ns"])
        for _, own in copies.sort("time_ns").group_by("original_id")
        if "no_route" not in own["outcome"]
        for first, second in pairwise(own.to_dicts())
    }
    assert waits >= {(0, 10**9), (1, 2 * 10**9), (2, 4 * 10**9), (3, 4 * 10**9)}
    assert all(wait == 2 ** min(resend, 2) * 10**9 for resend, wait in waits)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("levy", "heading = ", "heading = 1 / 0 + ", r"raised ZeroDivisionError: .*levy.py:22\)$"),
        ("levy", "return track", "pass", r"node 7 has the track None; expected .*levy.py:17\)$"),
        ("levy", "return track", "return track[::-1]", "is earlier than the one before it"),
        (
            "levy",
            "return track",
            "return [(0, 1, math.inf)]",
            r"\(0.0, 1.0, inf\), which is no time and place",
        ),
        ("levy", "return track", "return [(0, 1, 1), (9, math.nan, math.nan)]", "is no jump"),
        ("levy", "return track", "return [(0, 1)]", r"expected a list of \(time_s, x_m, y_m\)"),
        ("drifting", "second * 10**9 + offset_ns", "second + 0.5", r"gave \(0.5, .* expected \(time_ns"),
        ("drifting", "second * 10**9", "second * 10**10", "and lasts from 0 to 120000000000"),
        ("drifting", '"value": value', '"value": float("nan")', "expected finite numbers"),
        ("drifting", '"value": value', '"valeu": value', r"attribute_names: \['value'\] .*drifting.py:20\)"),
        (
            "drifting",
            "    def size(",
            "    def attribute_names(self): pass\n    def size(",
            r"drifting.py\): perhaps over what it gave",
        ),
        (
            "levy",
            "random = streams",
            "self.seen = random = streams",
            r"cannot set self.seen: .*levy.py:18\)$",
        ),
        ("backoff", "return first_ns *", "return 0 *", r"would wait for 0; .*backoff.py:11\)"),
        (
            "impatient",
            "if outlook.cost is",
            "if outlook.cots is",
            r"raised AttributeError: .*impatient.py:17\)",
        ),
    ],
)
def test_a_fault_names_the_part_and_its_line_and_other_runs_go_on(name, old, new, message):
    edit(name, old, new)
    [chosen] = [f"{group}={name}" for group in OWN if OWN[group] == name]
    with pytest.raises(InputError, match=f"^{chosen}.*{message}"):
        tables(*FAST[: 2 if name == "drifting" else 3], chosen)
    assert metrics(tables(*FAST))["delivery_ratio"] == 1


def test_a_workload_may_give_the_same_dict_again():
    before = tables(*FAST[:2], "workload=drifting")["readings"]
    edit("drifting", '{"value": value}', "same.update(value=value) or same")
    edit("drifting", "class Drifting", "same = {}\nclass Drifting")
    assert tables(*FAST[:2], "workload=drifting")["readings"].equals(before) and before["value"].std() > 5


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("levy", "streams(node)", "streams(f'{node} {duration_s}')", "is elsewhere in a run of 500 s"),
        ("levy", "track[-1][0] < duration_s", "track[-1][0] < duration_s / 2", "Does it stop early"),
        (
            "levy",
            "return track",
            "return [(t, x, y + 100) for t, x, y in track]",
            "outside width_m x height_m",
        ),
        ("drifting", "self.duration_s * len(demand.streams)", "1", "declares 1 readings, and gave"),
    ],
)
def test_the_conformance_tests_can_fail(name, old, new, message):
    group, check = ("scenario", scenario) if name == "levy" else ("workload", workload)
    case = _runs.Case({group: name, "seed": 1, "network": "ideal"}, exact=False)
    check._checked_log(case)
    edit(name, old, new)
    with pytest.raises(InputError, match=f"breaks the invariant: {group}={name}: .*{message}"):
        check._checked_log(case)


BEST_EFFORT = """from dcep import Segment, Transport, TransportModel

class Once(Transport):
    def __init__(self, endpoint, deliver):
        self.endpoint, self.deliver = endpoint, deliver

    def send(self, message):
        address = self.endpoint.node, message.destination, self.endpoint.label(message), message.carried
        self.endpoint.transmit(Segment(*address, message.payload), message.size)

    def receive(self, segment):
        self.deliver(segment, True)

    def unsettled(self):
        return ()

    reroute = crash = restart = when_routes_change = lambda *_: None

class BestEffort(TransportModel):
    def build(self, endpoint, deliver):
        return Once(endpoint, deliver)
"""


@pytest.mark.slow
def test_a_transport_that_never_resends_passes_on_perfect_links_and_fails_the_rough_ones():
    Path("config/transport/once.py").write_text(BEST_EFFORT)

    def breach(setting):
        [case] = _runs.query_cases({"transport": "once"}, [], [setting], _runs.QUERIES[1:2])
        return _runs._breach(_runs.log_of(case))

    assert breach(_runs.SETTINGS[0]) is None and "events were notified" in breach(transport._ROUGH[0])


def test_a_transport_that_sends_for_free_does_not_conform():
    [case] = _runs.query_cases({"transport": "once"}, [], _runs.SETTINGS[:1], _runs.QUERIES[:1])
    for size, flaw in ("message.size", None), ("0", "an event of at least 64 bytes was charged 0"):
        Path("config/transport/once.py").write_text(BEST_EFFORT.replace("message.size", size))
        assert transport._undercharged(case, _runs.log_of(case)) == flaw


def test_roles_that_fail_under_a_later_seed_fail_only_its_run():
    roles = "    def roles(self, seed):\n        1 / (seed - 2)\n        return super().roles(seed)\n\n"
    edit("levy", "    def wander", f"{roles}    def wander")
    first, second = plan_study(Study(title="test"), ["scenario=levy", "seed=1,2"]).runs
    assert (
        not first.error and "ZeroDivisionError: division by zero (config/scenario/levy.py:18)" in second.error
    )


def test_the_command_suggests_a_name(dcep):
    assert "did you mean levy?" in dcep("conform", "levi")[2]
    assert "did you mean scenario?" in dcep("conform", "scenaro=levy")[2]


@pytest.mark.slow
def test_a_generated_query_follows_an_edit_of_its_workload():
    overrides = "query=generated", "workload=drifting", "query.complexity=1"
    before = config(*overrides).query.text
    edit("drifting", '{"value": value}', '{"value": value + 1000}')
    assert config(*overrides).query.text != before


@pytest.mark.slow
def test_a_policys_beacons_are_charged_to_its_queries_and_an_own_metric_is_shown_beside_them(dcep):
    mixed = ["placement=steady", "network=ideal", "proximity=warning", "continuous=true", "workload.rounds=2"]
    succeeded, out, err = dcep("run", *mixed, "scenario=lm_hd_rwp", "proximity.duration_s=10")
    assert succeeded, err
    rows = {name: cells for name, *cells in map(str.split, out.splitlines())}
    queries, proximity, whole = rows["placement_messages"]
    assert queries == whole != "0" and proximity == "0" and 0 < float(rows["fairness"][-1]) <= 1


def test_a_plan_warns_once_of_a_method_that_is_never_called():
    edit("backoff", "    def wait_ns", "    def recieve(self): pass\n\n    def wait_ns")
    planned = plan_study(Study(title="test"), ["transport=backoff", "seed=1,2"])
    assert sum("recieve" in warning for warning in planned.warnings) == 1
