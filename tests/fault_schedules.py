"""Random crashes and outages in whole runs, across transports, routing protocols, policies and migration.

    python -m tests.fault_schedules FIRST END

A schedule's number fixes its run. Each breach of an invariant is printed with the command that repeats it.
"""

import argparse
import gc
import random
import sys
import time
from collections import Counter, defaultdict
from functools import lru_cache
from unittest.mock import patch

from dcep.archive.schema import REPLICAS_PER_GENERATION
from dcep.core.garbage import collect_rarely
from dcep.core.units import SECOND
from dcep.net.sockets import Sockets
from dcep.scenario.faults import Faults
from dcep.sim.run import simulate
from dcep.sim.shared import Shared
from dcep.study.compose import run_config
from dcep.study.overrides import run_command
from tests.apps.continuous.test_migration import LEFT_BEHIND

PER_SETTING = 50  # schedules that differ only in their faults, and so share a config and the ground truth
CALM_NS = 100 * SECOND  # so long after the readings, all faults have ended
MEETING_NS = PLACING_NS = 10 * SECOND
NODES = 9  # the last two move
COMMON = {
    "scenario.nodes": NODES,
    "scenario.width_m": 50,
    "scenario.height_m": 24,
    "scenario.sink_at": [4, 12],
    "scenario.sources_at": {
        "A": [20, 6],
        "B": [34, 16],
        "C": [48, 8],
        "D": [18, 20],
        "E": [33, 1],
        "F": [48, 22],
    },
    "scenario.warmup_s": 12,
    "scenario.drain_s": 900,
    "workload": "poisson",
}
# A short run costs two thirds of a long one, and its faults overlap more.
SHORT = {"scenario.subscription_s": 4, "workload.duration_s": 6, "workload.period_s": 1.2, "linger_s": 2}
LONG = {"scenario.subscription_s": 10, "workload.duration_s": 12, "workload.period_s": 1.5, "linger_s": 5}
QUERIES = [
    "A & C within 3s",
    "C -> B within 4s select each reuse",
    "(A | B) -> C within 3s",
    "B -> !A[value > 60] -> C within 4s",
    "(avg(C.value, 4s) > 40 reuse) & B within 2s select last",
    "(A & B) -> C{2} within 8s",
    "A -> B+ -> C within 6s",
    "C[value > 30] | B[value > 30]",
]
# With their weights. The dear ones are rare, and `random` moves operators most.
NETWORKS = {"olsr": 7, "aodv": 6, "ideal": 1, "epidemic": 1, "spray_and_wait": 1, "prophet": 1}
POLICIES = {
    **{"random": 24, "relaxation": 1, "planned_migration": 1, "one_hop_neighbors": 2},
    **dict.fromkeys(["centralized", "producer_consumer", "topology_tree", "heuristic"], 3),
    **dict.fromkeys(["mobility_aware", "multi_sink", "neighbor_exploration"], 3),
}


def setting_of(number):
    chance = random.Random(f"setting {number}")
    values = COMMON | (LONG if chance.random() < 0.1 else SHORT)
    values |= {
        "seed": number,
        "scenario.speed": chance.choice([0, 0, 1, 3]),
        "query.text": chance.choice(QUERIES),
        "network": chance.choices([*NETWORKS], NETWORKS.values())[0],
        "transport": chance.choice(["adaptive", "hop_by_hop", "fixed_timer"]),
        "placement": chance.choices([*POLICIES], POLICIES.values())[0],
        "data_store": chance.choice(["persistent", "volatile"]),
    }
    if chance.random() < 0.65:
        values |= {"adaptation": "periodic", "adaptation.period_s": chance.choice([2, 3])}
        values |= {"adaptation.hold_s": 0, "adaptation.min_gain": 0}
        values["migration"] = chance.choice(["freeze", "side_by_side", "rebuild"] * 3 + ["drop"])
    if chance.random() < 0.3:
        values["scenario.sources"] = {"B": 7, "C": 8}
    if chance.random() < 0.2:
        values["communication"] = "push_pull"
    if chance.random() < 0.2:
        values |= {"queries.copies": 1, "queries.share": True}
    return values


@lru_cache(1)
def prepared(setting):
    """The tables `usage` and `links` will show the first schedule's outages, until CALM_NS."""
    return run_config(setting_of(setting)), Shared()


def faults_of(number, readings_s):
    """All end. One that is long outlasts the sink's patience."""
    chance, faults = random.Random(f"faults {number}"), []
    for _ in range(chance.randint(1, 5)):
        node, other = chance.sample(range(NODES), 2)
        fault = {"kind": chance.choice(["crash", "outage"]), "node": node}
        if fault["kind"] == "outage" and chance.random() < 0.5:
            fault["other"] = other
        for_s = chance.choice([0.02, 0.3, 2, 10, 10, 60]) * chance.uniform(0.5, 1.5)
        faults.append(
            fault | {"at_s": round(chance.uniform(-2, readings_s + 2), 3), "for_s": round(for_s, 3)}
        )
    return faults


class Log(defaultdict):
    """A run's tables, by name. In Python's lists, as a query in polars costs a tenth of such a run."""

    def __init__(self):
        super().__init__(list)

    def write(self, table, rows):
        self[table].append(rows)

    def column(self, table, name):
        return [value for part in self[table] for value in part.get_column(name).to_list()]

    def rows(self, table, *columns):
        return list(zip(*(self.column(table, name) for name in columns), strict=True))

    def set(self, table, column):
        return set(self.column(table, column))


def strands(config, log):
    """Spray and wait may leave a message's last copies on nodes that never meet its destination.

    That excuses a run only if no copy of the message arrived, it is no mere acknowledgement, and none of its
    holders was in touch with the destination for MEETING_NS once all faults had ended.
    """
    ((end_ns, horizon_ns, drain_ns),) = log.rows("phases", "end_ns", "horizon_ns", "drain_ns")
    if config.network.kind != "spray_and_wait" or end_ns < horizon_ns:
        return False
    met = {
        frozenset((a, b))
        for a, b, up_ns, down_ns in log.rows("links", "a", "b", "up_ns", "down_ns")
        if min(down_ns or end_ns, end_ns) - max(up_ns, drain_ns + CALM_NS) >= MEETING_NS
    }
    originals, awaited, arrived = dict(log.rows("contents", "message_id", "original_id")), {}, set()
    for id, kind, at, destination, outcome in log.rows(
        "messages", "message_id", "kind", "receiver", "destination", "outcome"
    ):
        if kind not in ("ack", "summary"):
            awaited[originals[id]] = destination
            if at == destination and outcome == "delivered":
                arrived.add(originals[id])
    holders = defaultdict(set)
    for id, node, cause in log.rows("carried", "message_id", "node", "cause"):
        if cause == "still_held" and originals[id] in awaited.keys() - arrived:
            holders[originals[id]].add(node)
    return any(
        met.isdisjoint(frozenset((node, awaited[id])) for node in nodes) for id, nodes in holders.items()
    )


def placed_in_time(config, log):
    """A reading that nobody keeps finds its query placed, and its source subscribed."""
    if log["unplaced"] or config.transport.kind != "fixed_timer":
        return not log["unplaced"]
    ((readings_ns,),) = log.rows("phases", "readings_ns")
    hosts, feeds = (log.rows(table, "time_ns", "query_id", "operator_id") for table in ("hosts", "feeds"))
    placed, fed = ({row[1:] for row in rows if row[0] < readings_ns} for rows in (hosts, feeds))
    return len(placed) == len(log.rows("operators", "query_id")) and fed == {row[1:] for row in feeds}


def loses_state(config, log):
    crashed = {node for kind, node in log.rows("faults", "kind", "node") if kind == "crash"}
    holders = log.set("hosts", "node") | log.set("readings", "node") | log.set("queries", "sink")
    if config.data_store.kind == "volatile" and crashed & (holders | log.set("migrations", "destination")):
        return True
    return (config.migration.kind == "drop" and log["migrations"]) or "source_down" in log.set(
        "discards", "cause"
    )


def missed(log):
    notified = log.rows("notifications", "query_id", "expected_id")
    return {*log.rows("expected", "query_id", "expected_id")}.difference(notified)


def has_replicas(log):
    return any(each % REPLICAS_PER_GENERATION for each in log.set("hosts", "replica"))


def stalled(config, log, unfinished):
    """Even a query that has lost state gets to its end. It need not wait for a replica or an old host."""
    if unfinished and config.transport.kind == "fixed_timer":  # whose root tells of progress only on events
        ((end_ns, horizon_ns),) = log.rows("phases", "end_ns", "horizon_ns")
        left = log.set("discards", "cause") & LEFT_BEHIND
        spare_hosts = has_replicas(log) or "failure" in log.set("plans", "trigger")
        # So its sink may go on planning, and the horizon cut a new placement short.
        adopted_ns = [at for at, outcome in log.rows("plans", "end_ns", "outcome") if outcome == "adopted"]
        placing = max(adopted_ns, default=0) > horizon_ns - PLACING_NS
        unfinished = left and not placing and (end_ns == horizon_ns or not spare_hosts)
    if unfinished and missed(log):
        yield "a query never finished"


def inexact(log, goes_on):
    notified = log.rows("notifications", "query_id", "expected_id")
    true = [each for each in notified if each[1] is not None]
    if len(true) < len(notified):
        yield f"{len(notified) - len(true)} false events"
    if goes_on and missed(log):
        yield f"{len(missed(log))} missed events"
    if len(true) > len({*true}) and not has_replicas(log):
        yield "duplicates without replicas"


def unsound(log):
    """What must hold even where state is lost."""
    times_ns = dict(log.rows("readings", "reading_id", "time_ns"))
    for at, readings in log.rows("notifications", "time_ns", "readings"):
        if any(times_ns[id] > at for id in readings):
            yield "an event was notified before one of its readings"
    used = {id for (inputs,) in log.rows("events", "inputs") for id in inputs}
    ended = used | log.set("discards", "event_id") | log.set("notifications", "event_id")
    sent = log.set("contents", "event_id") | log.set("bundles", "event_id")
    if (times_ns.keys() | log.set("events", "event_id")) - ended - sent:
        yield "an event was neither used, sent, notified nor discarded"
    downs = [row[1:] for row in log.rows("faults", "kind", "node", "time_ns", "end_ns") if row[0] == "crash"]
    sinks = dict(log.rows("queries", "query_id", "sink"))
    deeds = [("made an event", *row) for row in log.rows("events", "node", "time_ns")]
    deeds += [
        ("notified", sinks[query], at) for query, at in log.rows("notifications", "query_id", "time_ns")
    ]
    hops = log.rows("messages", "sender", "time_ns", "attempts") if downs else []
    deeds += [("sent", sender, at) for sender, at, attempts in hops if attempts]
    for down, start, end in downs:
        yield from (f"a crashed node {deed}" for deed, node, at in deeds if node == down and start < at < end)


def breaches(number, counts):
    config, shared = prepared(number // PER_SETTING)
    faults = Faults(scripted=faults_of(number, config.workload.duration_s))
    return breaches_of(config.model_copy(update={"faults": faults}), counts, shared)


def breaches_of(config, counts, shared=None):
    log, played, run = Log(), [], Sockets.run
    with patch.object(Sockets, "run", lambda sockets: played.append(sockets) or run(sockets)):
        simulate(config, log.write, shared)
    placed, stranded = placed_in_time(config, log), strands(config, log)
    goes_on, exact = placed and not stranded, placed and not loses_state(config, log)
    counts.update(
        schedules=1,
        exact=exact,
        stranded=stranded,
        migrated=bool(log["migrations"]),
        recovered="failure" in log.set("plans", "trigger"),
    )
    return sorted(
        {
            *unsound(log),
            *(stalled(config, log, played[0].unfinished) if goes_on else ()),
            *(inexact(log, goes_on) if exact else ()),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", type=int)
    parser.add_argument("end", type=int)
    parser.add_argument("--step", type=int, default=1, help="take only every so many")
    arguments, counts, start = parser.parse_args(), Counter(), time.process_time()
    collect_rarely()
    for number in range(arguments.first, arguments.end, arguments.step):
        try:
            found = breaches(number, counts)
        except Exception as error:
            found = [f"{type(error).__name__}: {error}"]
        gc.collect(0)  # while the run is still in the processor's cache
        if found:
            counts["breaches"] += 1
            values = setting_of(number // PER_SETTING)
            values["faults.scripted"] = faults_of(number, values["workload.duration_s"])
            print(f"{number}: {'; '.join(found)}\n  {run_command(values, 'breach')}", flush=True)
    print(dict(counts), f"in {time.process_time() - start:.0f} CPU s")
    sys.exit(bool(counts["breaches"]))


if __name__ == "__main__":
    main()
