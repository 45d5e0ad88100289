"""Shared by the tests."""

from collections import Counter, defaultdict

import polars as pl
from hypothesis import strategies as st

from dcep.analysis.metrics import summary_tables
from dcep.archive.schema import RUN_TABLES
from dcep.cep.events import Reading
from dcep.simulation.run import simulate
from dcep.study.compose import run_config
from dcep.study.overrides import one_value_each
from dcep.units import SECOND

PLACEMENTS = ["centralized", "topology_tree", "heuristic"]
QUERIES = ["ls_lc", "hs_lc", "ls_hc", "hs_hc", "ls_lc_far", "mixed_hc"]


def config(*overrides):
    return run_config(one_value_each(overrides))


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
    """From (seconds, stream, value) in order of time, or from text such as "A@1 B@2=40"."""
    if isinstance(samples, str):
        words = [(word + "=0").replace("@", "=").split("=") for word in samples.split()]
        samples = [(float(time), stream, float(value)) for stream, time, value, *_ in words]
    counts, made = Counter(), []
    for id, (time, stream, value) in enumerate(samples):
        made.append(Reading(id, round(time * SECOND), stream, counts[stream], {"value": value}))
        counts[stream] += 1
    return made


# Random queries as nested tuples: (stream, bound, count), or (connective, left, right).
shapes = st.recursive(
    st.tuples(st.sampled_from("ABC"), st.sampled_from([0, 0, 1]), st.sampled_from([1, 1, 1, 2, 3])),
    lambda parts: st.tuples(st.sampled_from(["&", "|", "->"]), parts, parts),
    max_leaves=5,
)
windows = st.sampled_from([0, 1, 3, 8, 100])
samples = st.lists(
    st.tuples(st.integers(0, 14), st.sampled_from("ABC"), st.integers(0, 3)), min_size=15, max_size=45
).map(lambda rows: sorted(rows, key=lambda row: row[0]))


def text_of(shape):
    head, left, right = shape
    return (
        f"{head}[value > {left}]{{{right}}}"
        if head in "ABC"
        else f"({text_of(left)} {head} {text_of(right)})"
    )
