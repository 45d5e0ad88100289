"""Policies that report to the test what their nodes see."""

from collections import defaultdict

import polars as pl

from dcep import Policy, host
from dcep.archive.schema import RUN_TABLES
from dcep.sim.run import simulate
from tests.support import config

# Nodes stand 15 m apart, and hear 20 m far. Readings begin at 40 s.
CHAIN = ("scenario=lm_hd_chain", "scenario.nodes=5", "query.text=F")
BRISK = ("workload=periodic", "workload.duration_s=5", "scenario.warmup_s=20", "scenario.subscription_s=20")


class AtSink(Policy):
    def place(self, operators, view):
        return {each.id: host(view.node) for each in operators}


def beaconing(function):
    class Beaconing(AtSink, beacons=True):
        def beacon(self, view):
            return function(view)

    return Beaconing(kind="beaconing")


def ticking(step, period_s=1.0):
    class Ticking(AtSink, ticks=True):
        tick_s: float

        def tick(self, peer):
            return step(peer)

    return Ticking(kind="ticking", tick_s=period_s)


def run(policy, *overrides):
    """Its tables. Later overrides replace earlier ones."""
    values = {each.partition("=")[0]: each for each in (*BRISK, *overrides)}
    chunks, settings = defaultdict(list), config(*values.values())
    simulate(settings.model_copy(update={"placement": policy}), lambda name, rows: chunks[name].append(rows))
    return {name: pl.concat([pl.DataFrame(schema=each), *chunks[name]]) for name, each in RUN_TABLES.items()}


def watched(look, *overrides, value=lambda view: None):
    """Rows of time, node and what `look` gives there, every 2 s; and the run's tables."""
    seen = []
    policy = beaconing(lambda view: seen.append((view.now_s, view.node, look(view))) or value(view))
    return seen, run(policy, *overrides)


def crash(node, at_s, for_s):
    return f"faults.scripted=[{{kind:crash,node:{node},at_s:{at_s - 40},for_s:{for_s}}}]"
