"""A user's policy that runs as a protocol: what its calls cost, and what it may not do."""

import re
import textwrap
from pathlib import Path

import pytest

from dcep.errors import InputError
from dcep.locations import ROOT
from tests.support import BRIEF, metrics, tables

pytestmark = pytest.mark.slow

CHAIN = ("scenario=lm_hd_chain", "network=ideal", "query.text=E & F", "placement=mine")  # on 12 and 19


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planners")
    (folder / "config" / "placement").mkdir(parents=True)
    return folder


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.chdir(project)

    def with_source(source, *overrides):
        Path("config/placement/mine.py").write_text(source)
        return tables(*CHAIN, BRIEF, *overrides)

    return with_source


def planner(*lines):
    body = textwrap.indent("\n".join(lines), " " * 8)
    head = "import asyncio\nfrom dcep import Planner\nclass Mine(Planner):\n"
    head += "    async def plan(self, problem, plan, peer):"
    return f"{head}\n{body}\n        return plan\n"


def test_the_manuals_planner_finds_the_median(run):
    page = (ROOT / "docs" / "own_policy.md").read_text(encoding="utf-8")
    found = run(textwrap.dedent(re.search(r"    from dcep import Planner\n.*?return plan\n", page, re.S)[0]))
    assert found["hosts"].filter(operator_id=2)["node"].item() == 12
    assert metrics(found)["placement_messages"] == 2 * sum(range(20))


@pytest.mark.parametrize(("numbers", "datagrams"), [(10, 1), (1000, 2)])
def test_calls_and_answers_are_charged_by_size(run, numbers, datagrams):
    measured = metrics(run(planner(f"await peer.ask([3], lambda peer, sent: 1.5, [0] * {numbers})")))
    assert measured["placement_bytes"] == 3 * ((28 + 4 * numbers) + (28 + 4))
    assert measured["placement_messages"] == 3 * (datagrams + 1)


def test_nodes_share_nothing_and_a_repeated_call_runs_once(run):
    found = run(
        planner(
            "async def slow(peer, sent):",
            "    sent.append(1)",
            "    peer.memory['calls'] = peer.memory.get('calls', 0) + 1",
            "    await peer.sleep(2.6)",
            "    return peer.memory['calls']",
            "mine = []",
            "assert await peer.ask([3], slow, mine) == {3: 1} and not mine and not peer.memory",
            "assert await peer.ask([3], slow, mine, wait_s=1) == {}",
        )
    )
    assert metrics(found)["resent_placement_messages"] >= 3 * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("await peer.ask([3], lambda peer: 1 / 0)", r"raised ZeroDivisionError.*mine.py:5"),
        ("plan[-2] = 20", "chose an impossible host"),
        ("plan.pop()", "expected a list with a node for each part"),
        ("await peer.ask([-1], print)", "there is no node -1"),
        ("await peer.ask([3], print, peer)", "a message may hold numbers"),
        ("peer.true_neighbours()", "only a policy that says `oracle = True`"),
        ("await asyncio.sleep(0)", "may await only"),
        ("while True: await peer.ask([0], lambda peer: 1)", "while no time passed"),
    ],
)
def test_its_faults_name_it(run, line, message):
    with pytest.raises(InputError, match=f"placement=mine: .*{message}"):
        run(planner(line))
