"""Shared by the tests."""

import os
import re
from collections import Counter, defaultdict

import polars as pl

from dcep.analysis.metrics import summary_tables
from dcep.archive.schema import RUN_TABLES
from dcep.core.readings import Reading, value_of
from dcep.core.units import SECOND
from dcep.sim.hooks import idle_methods
from dcep.sim.run import simulate, warnings
from dcep.study.compose import run_config
from dcep.study.overrides import one_value_each

PLACEMENTS = ["centralized", "topology_tree", "heuristic"]
TRANSPORTS = ["adaptive", "hop_by_hop", "fixed_timer"]
BRIEF = "workload.rounds=5"  # for tests that need no more events than that
QUERIES = ["ls_lc", "hs_lc", "ls_hc", "hs_hc", "ls_lc_far", "mixed_hc"]
_SAMPLE = r"(\w+)@([\d.]+)(?:=(\S+)|\((\S+)\))?"


def seeds(count):
    """Of a property test. DCEP_SEEDS=FIRST:END tries others, as before a release."""
    return range(*map(int, os.environ.get("DCEP_SEEDS", f"0:{count}").split(":")))


def config(*overrides):
    return run_config(one_value_each(overrides))


def warnings_of(*overrides):
    own = config(*overrides)
    return [*idle_methods(own), *warnings(own)]


def tables(*overrides):
    """One run's tables, in memory."""
    chunks = defaultdict(list)
    simulate(config(*overrides), lambda table, frame: chunks[table].append(frame))
    return {
        name: pl.concat([pl.DataFrame(schema=schema), *chunks[name]]) for name, schema in RUN_TABLES.items()
    }


def summaries(run):
    frames = {name: frame.with_columns(run_id=pl.lit("run")) for name, frame in run.items()}
    frames["runs"] = pl.DataFrame({"run_id": ["run"]})
    return summary_tables(lambda name: frames[name].lazy())


def metrics(run):
    return summaries(run)["metrics"].row(0, named=True)


def readings(samples):
    """From (seconds, stream, value) in order of time, or from text such as "A@1 B@2=40 C@3(id=7,x=0)"."""
    if isinstance(samples, str):
        samples = [_sample(*parts) for parts in re.findall(_SAMPLE, samples)]
    counts, made = Counter(), []
    for id, (time, stream, value) in enumerate(samples):
        attributes = value if isinstance(value, dict) else {"value": value}
        made.append(Reading(id, round(time * SECOND), stream, counts[stream], attributes))
        counts[stream] += 1
    return made


def _sample(stream, time, value, others):
    pairs = [("value", value or "0"), *re.findall(r"(\w+)=([^,]+)", others)]
    return float(time), stream, {key: value_of(text) for key, text in pairs}
