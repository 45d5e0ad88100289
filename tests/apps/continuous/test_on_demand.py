"""Queries over AODV, on real radios: the invariant, and policies that know nothing until they ask."""

import random
from collections import Counter

import polars as pl
import pytest

from dcep.core.units import NEVER, SECOND
from dcep.net.networks.aodv import Aodv
from dcep.study.options import options
from tests.apps.continuous.stage import NODES, START_NS, TRANSPORTS, Asked, play
from tests.apps.continuous.test_invariant import drawn, expected
from tests.apps.continuous.test_migration import LEFT_BEHIND, LOSSLESS, notified, restless
from tests.cep.random_queries import random_rows, readings_of, text_of
from tests.net.wifi.scenes import scripted
from tests.placement.release_1 import RELEASE_1
from tests.support import BRIEF, metrics, tables

pytestmark = pytest.mark.slow

POLICIES = ["centralized", "heuristic", "topology_tree", "random", "fermat", "anywhere"]


def span(chance):
    return (at := chance.uniform(0, 25)), at + chance.uniform(0.1, 15)


def radios(chance):
    """A random tree with three more links, so that there are detours. Five links break for a while."""
    pairs = {(chance.randrange(node), node) for node in range(1, NODES)}
    pairs = sorted(pairs | {tuple(sorted(chance.sample(range(NODES), 2))) for _ in range(3)})
    chance.shuffle(pairs)
    contacts = pairs[5:]
    for pair in pairs[:5]:
        down_ns, up_ns = (START_NS + round(time_s * SECOND) for time_s in span(chance))
        contacts += [(*pair, 0, down_ns), (*pair, up_ns, NEVER)]
    return Aodv(kind="").build(scripted(contacts), chance.randrange(1000))


def stormy(chance, placement, overrides=(), **more):
    asked = Asked(text_of(drawn(chance, rows := random_rows(chance))), chance.randrange(NODES), -45)
    sources = {stream: chance.randrange(NODES) for stream in "ABC"}
    relays = [node for node in range(NODES) if node not in sources.values()]
    more["faults"] = [("crash", node, *span(chance)) for node in chance.sample(relays, chance.choice([0, 3]))]
    more["overrides"] = [f"transport={chance.choice(TRANSPORTS)}", "data_store=persistent", *overrides]
    hosts = (lambda _: chance.randrange(NODES)) if placement == "anywhere" else placement
    notes = play(radios(chance), [asked], readings_of(rows), hosts, NEVER, sources, START_NS, **more)
    return notes, sorted(expected(asked, rows))


@pytest.mark.parametrize("placement", POLICIES)
def test_the_invariant(placement):
    seen = Counter()
    for seed in range(10):
        notes, wanted = stormy(random.Random(f"{placement} {seed}"), placement)
        assert notified(notes) == wanted, seed
        seen.update(events=len(wanted), waits=len(notes.of("waits")))
    assert min(seen.values()) > 10


@pytest.mark.parametrize("migration", LOSSLESS)
def test_the_invariant_while_operators_move(migration):
    moves = 0
    for seed in range(4):
        chance = random.Random(f"{migration} {seed}")
        overrides = f"migration={migration}", f"migration.state_bytes={chance.choice([0, 15000])}"
        notes, wanted = stormy(chance, "random", overrides, adaptation=restless())
        assert notified(notes) == wanted, seed
        assert not LEFT_BEHIND & set(notes.causes()), seed
        moves += sum(move.state_events > 0 for move in notes.of("migrations"))
    assert moves > 5


CHAIN = "scenario=lm_hd_chain", "query.text=E & F", BRIEF


@pytest.mark.parametrize("placement", sorted(set(options("placement")) - {"cloud", "edge", "roadside"}))
def test_every_policy_places_in_time(placement):
    """But for those that need classes, and no routes."""
    runs = [tables(*CHAIN, f"placement={placement}", f"network={each}") for each in ("ideal", "aodv")]
    ideal, found = (sorted(run["hosts"]["operator_id", "node"].rows()) for run in runs)
    assert found == ideal  # a chain has one path, so searching must find what is true
    assert metrics(runs[1])["placed_in_time"] and metrics(runs[1])["delivery_ratio"] == 1


@pytest.mark.parametrize("adaptation", ["none", "threshold"])
def test_only_a_host_that_is_dead_is_replaced(adaptation):
    lattice = (
        "network=aodv",
        "scenario.speed=0",
        "placement=optimal",
        "query=ls_hc",
        f"adaptation={adaptation}",
    )
    calm = tables(*lattice, "workload.rounds=10")
    assert metrics(calm)["recoveries"] == 0
    host = max(calm["hosts"]["node"])
    assert host > 6  # neither the sink nor a source
    run = tables(*lattice, "workload.rounds=10", f"faults.scripted=[{{kind:crash,node:'{host}',at_s:20}}]")
    assert (metrics(run)["recoveries"], metrics(run)["delivery_ratio"]) == (1, 1)


@pytest.mark.parametrize("example", RELEASE_1)
def test_the_policies_of_release_1_need_no_change(example, tmp_path, monkeypatch):
    text, settings, hosts = RELEASE_1[example]
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "config" / "placement").mkdir(parents=True)
    (folder / "mine.py").write_text(text)
    run = tables(*CHAIN, "network=aodv", "placement=mine", *settings)
    assert run["hosts"].sort("operator_id")["node"].to_list() == hosts


@pytest.mark.parametrize(("scenario", "name"), [("scenario.speed=0", "lm_hd"), ("scenario=lm_ld", "lm_ld")])
def test_neither_floods_nor_ignorance_mislead_the_estimate_of_the_class(scenario, name):
    run = tables(
        "network=aodv", "placement=automatic_paper", scenario, "workload.period_s=5", "workload.rounds=10"
    )
    assert [row[2] for row in run["reconfigurations"].filter(pl.col("time_ns") < 400 * SECOND).rows()] == [
        name
    ]
