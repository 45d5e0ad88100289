"""The names of the metrics, and the measures that figures and claims may name: metrics, and sums of them."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from dcep.analysis.statistics import ANY, Domain
from dcep.archive.reader import METRICS, Archive
from dcep.archive.schema import MANIFEST
from dcep.core.settings import choices
from dcep.core.units import SECOND
from dcep.errors import InputError

RESENT_KINDS = (
    "subscription",
    "unsubscription",
    "event",
    "marker",
    "reconfiguration",
    "placement",
    "adaptation",
    "migration",
    "request",
)
KINDS = (*RESENT_KINDS, "ack", "summary", "announcement", "application")
DELAY_PARTS = ("network", "buffering", "queueing", "processing")
ENERGY_PARTS = ("sending", "receiving", "beacon", "processing", "idle")
BOUNDS = ("static", "clairvoyant", "floor")
AIR, DELIVERY = "air_bytes", "delivery_ratio"
# Null in a run without a backhaul.
OF_BACKHAUL = {
    "radio_bytes": "By radio (bytes)",
    "wired_bytes": "By wire (bytes)",
    "cellular_bytes": "Cellular (bytes)",
    "handovers": "Handovers",
}
# Null unless the policy is the integer program.
TIMEOUTS = "solver_timeouts"
OF_SOLVER = {"optimality_gap": "Optimality gap", TIMEOUTS: "Plans cut short by the time limit"}

PERCENTILES = {f"delay_p{percent}_s": percent for percent in (50, 95, 99)}
THROUGHPUT = "throughput_hz"
OF_LOAD = {"load_max_bytes": "Load of the busiest node (bytes)", "load_fairness": "Fairness of load"}
# Those that an earlier archive lacks, and that its log gives.
FROM_THE_LOG = ("delay_p50_s", "delay_p99_s", THROUGHPUT, *OF_LOAD)

# By table: the columns that an archive of format 1 lacks.
# Format 2 began without a backhaul's, and has no solver's.
SINCE_FORMAT_2 = {
    "metrics": ("deployed", "air_bytes", *OF_BACKHAUL, *OF_SOLVER, *FROM_THE_LOG),
    "query_metrics": ("deployed", *(name for name in FROM_THE_LOG if name not in OF_LOAD)),
}
# An archive from before there were requests lacks these, and its runs sent none.
OF_REQUESTS = ("request_messages", "request_bytes", "resent_request_messages")

# An application's own metrics, with their labels. They are null in a run without it.
OF_PROXIMITIES = {
    "publications": "Events raised",
    "sent_events": "Events sent",
    "proximity_expected": "Deliveries due",
    "proximity_deliveries": "Deliveries",
    "proximity_delivery_ratio": "Delivery ratio of proximity events",
    "cached_deliveries": "Deliveries from a cache",
    "cost_per_event": "Messages per event",
    "relays_per_consumer": "Relays per consumer",
    "filtered_share": "Share filtered out",
    "discovery_cost": "Messages per announcement",
    "coverage": "Discovery coverage",
    "discovery_latency_s": "Discovery latency (s)",
}
OF_RANGES = {
    "ranges": "Ranges",
    "recall": "Recall",
    "first_result_s": "Time to first result (s)",
    "first_result_median_s": "Median time to first result (s)",
    "answered_share": "Share of ranges answered",
    "catch_up_s": "Time to catch up (s)",
    "closed_share": "Share of ranges closed",
    "prepared_share": "Share of ranges prepared",
    "reused_share": "Share of ranges reused",
}
OF_OWN = {"records": "Records logged"}
TIMED = ("raise_us", "deliver_us")  # of the machine, and so in timings.csv

# Of hops. A run's are those of all its applications, and of the network's summaries.
TRAFFIC = (
    *("overhead_messages", "overhead_bytes", "retransmissions"),
    *(f"{kind}_{unit}" for kind in KINDS for unit in ("messages", "bytes")),
    *(f"resent_{kind}_messages" for kind in RESENT_KINDS),
)
# Of the nodes and the network, and so of no application.
SHARED = (
    *(AIR, "beacon_messages", "beacon_bytes", "link_change_interval_s", *OF_BACKHAUL, *OF_SOLVER),
    *("crashes", "flat_nodes", "network_lifetime_s", "energy_j", *OF_LOAD),
    *(f"energy_{part}_j" for part in ENERGY_PARTS),
)

COUNTS = (
    "expected",
    "true_positives",
    "false_positives",
    "duplicates",
    "overhead_messages",
    "overhead_bytes",
    "air_bytes",
    "retransmissions",
    *(f"{kind}_{unit}" for kind in (*KINDS, "beacon") for unit in ("messages", "bytes")),
    *(f"resent_{kind}_messages" for kind in RESENT_KINDS),
    "readings",
    "late_events",
    "shed_events",
    "deactivations",
    "switches",
    "plans",
    "infeasible_plans",
    "recoveries",
    "migrations",
    "migration_lost_events",
    "migration_doubled_events",
    "crashes",
    "flat_nodes",
)


LARGEST = 1e100  # that a metric's value may be

# What no plug-in may be called, beside the built-in metrics and the config's keys.
TAKEN = (
    *("run_id", "query_id", "config", "digest", "oracle", "sweep", "variant", "application", "applications"),
    *("placed_in_time", "selectivity_asked", "outlived_s", "deterministic", "cpu_s", "seeds", "all"),
    *("common_delay_mean_s", "delay_p90_s", "olsr_bytes", "aodv_bytes"),
    *("overhead_ratio", "delivery_difference", "delay_difference_s", "common_delay_difference_s"),
)


class Measure(NamedTuple):
    """What the analysis knows of a metric, built in or not."""

    label: str
    terms: dict[str, int]  # a weighted sum of columns of the table metrics
    lower: float = 0
    upper: float = math.inf
    cost: bool = False  # whether a run can save it by delivering less
    percent: int | None = None  # of a percentile, which is taken over the events of all seeds
    deadline_ns: int | None = None  # of a share that was delivered in time


Measures = Mapping[str, Measure]  # by name

_RESENT = {f"resent_{kind}_messages": 1 for kind in RESENT_KINDS}
# And every *_share.
_SHARES = ("delivery_ratio", "deployed", "precision", "recall", "proximity_delivery_ratio", "load_fairness")
_LABELS = {
    **{name: name.replace("_", " ").capitalize() for name in COUNTS},
    "overhead_messages": "Overhead (messages)",
    "overhead_bytes": "Overhead (bytes)",
    "air_bytes": "On the air (bytes)",
    "retransmissions": "Resent copies, each once",
    "migration_lost_events": "Events lost in migrations",
    "migration_doubled_events": "Events doubled in migrations",
    "ack_messages": "Acknowledgements (messages)",
    "ack_bytes": "Acknowledgement bytes",
    "summary_messages": "Summaries (messages)",
    "announcement_messages": "Announcements (messages)",
    **{f"resent_{kind}_messages": f"Hops of resent {kind} copies" for kind in RESENT_KINDS},
    "delivery_ratio": "Delivery ratio",
    "precision": "Precision",
    "deployed": "Share of operators deployed",
    "delay_mean_s": "Mean delay (s)",
    "delay_p50_s": "Median delay (s)",
    "delay_p95_s": "95th percentile delay (s)",
    "delay_p99_s": "99th percentile delay (s)",
    THROUGHPUT: "Throughput (events/s)",
    **OF_LOAD,
    **{f"delay_{part}_s": f"{part.capitalize()} (s)" for part in DELAY_PARTS},
    "selectivity_achieved": "Selectivity achieved",
    "placement_s": "Placement time (s)",
    "energy_j": "Energy (J)",
    **{f"energy_{part}_j": f"Energy, {part} (J)" for part in ENERGY_PARTS},
    "network_lifetime_s": "Network lifetime (s)",
    "link_change_interval_s": "Between link changes (s)",
    "migration_downtime_s": "Migration downtime (s)",
    "usage_bytes": "Usage (byte hops)",
    **{f"{name}_bytes": f"Usage, {name} (byte hops)" for name in BOUNDS},
    "raise_us": "Time to raise (µs)",
    "deliver_us": "Time to deliver (µs)",
    **OF_PROXIMITIES,
    **OF_RANGES,
    **OF_OWN,
    **OF_BACKHAUL,
    **OF_SOLVER,
}
_PLURALS = {"subscription": "Subscriptions", "unsubscription": "Unsubscriptions", "event": "Events"}
_KIND_LABELS = _PLURALS | {"marker": "Markers", "request": "Requests", "placement": "Placement protocol"}

_PLAIN = {
    **{
        name: Measure(label, {name: 1}, upper=1 if name in _SHARES or name.endswith("_share") else math.inf)
        for name, label in _LABELS.items()
    },
    **{f"{name}_gap": Measure(f"Gap to {name}", {f"{name}_gap": 1}, lower=-1) for name in BOUNDS},
    "middleware_bytes": Measure(
        "Overhead less summaries (bytes)", {"overhead_bytes": 1, "summary_bytes": -1}
    ),
    "subscription_and_event_messages": Measure(
        "Subscription + event messages", {"subscription_messages": 1, "event_messages": 1}
    ),
    **{
        f"first_{kind}_messages": Measure(
            f"{_KIND_LABELS.get(kind, kind.capitalize())} (messages)",
            {f"{kind}_messages": 1, f"resent_{kind}_messages": -1},
        )
        for kind in RESENT_KINDS
    },
    "resent_messages": Measure("Hops of resent copies", _RESENT),
}

_COSTS = {name for name in _PLAIN if name.endswith(("_messages", "_bytes", "_j", "_gap"))}
_COSTS -= {f"{name}_bytes" for name in BOUNDS}  # which no policy changes
_COSTS |= {"retransmissions", "network_lifetime_s", "cost_per_event", "relays_per_consumer", "discovery_cost"}

# The built-in ones. `measures_of` has an archive's own too.
MEASURES = {
    name: measure._replace(cost=name in _COSTS, percent=PERCENTILES.get(name))
    for name, measure in _PLAIN.items()
}

_DEADLINE = re.compile(r"delivered_within_([0-9]{1,9}(?:\.[0-9]{1,6})?)(s|ms)")

# Taken over the events that were notified.
DELAYS = frozenset(name for name in MEASURES if name.startswith("delay_"))

# Each total is the sum of its parts, in every run.
PARTS = {
    "overhead_messages": (
        *(f"first_{kind}_messages" for kind in RESENT_KINDS),
        "resent_messages",
        *(f"{kind}_messages" for kind in KINDS if kind not in RESENT_KINDS),
    ),
    "subscription_and_event_messages": tuple(
        f"{copy}_{kind}_messages" for copy in ("first", "resent") for kind in ("subscription", "event")
    ),
    "overhead_bytes": tuple(f"{kind}_bytes" for kind in KINDS),
    "middleware_bytes": tuple(f"{kind}_bytes" for kind in KINDS if kind != "summary"),
    "delay_mean_s": tuple(f"delay_{part}_s" for part in DELAY_PARTS),
    "energy_j": tuple(f"energy_{part}_j" for part in ENERGY_PARTS),
}


def deadlines(names: Iterable[str]) -> dict[str, Measure]:
    """Those of these names that hold a deadline, as delivered_within_0.5s does."""
    found = {}
    for match in filter(None, map(_DEADLINE.fullmatch, names)):
        name, number, unit = match.group(0, 1, 2)
        deadline_ns = int(Decimal(number) * (SECOND if unit == "s" else SECOND // 1000))
        found[name] = Measure(f"Delivered within {number} {unit}", {name: 1}, 0, 1, deadline_ns=deadline_ns)
    return found


def unknown_metric(name: str, known: Iterable[str]) -> str:
    hint = "a deadline is part of the name, as in delivered_within_2s or delivered_within_250ms"
    return f"unknown metric {name!r}; {hint if re.search('deadline|within', name) else choices(name, known)}"


def described(measure: Measure, digest: str) -> dict[str, Any]:
    """For a manifest, with the digest of its source. JSON has no infinity."""
    lower, upper = (
        float(bound) if math.isfinite(bound) else None for bound in (measure.lower, measure.upper)
    )
    return {"label": measure.label, "lower": lower, "upper": upper, "cost": measure.cost, "digest": digest}


def measures_of(archive: Archive) -> dict[str, Measure]:
    """The built-in ones, and those that plug-ins added to it. Nothing is executed."""
    known = dict(MEASURES)
    for name, about in archive.manifest.get(METRICS, {}).items():
        if name in (*MEASURES, *TAKEN) and name not in FROM_THE_LOG:  # which were free when it was made
            raise InputError(f"{archive.source / MANIFEST}: {METRICS}.{name}: is a name of dcep's own")
        lower = -math.inf if about["lower"] is None else about["lower"]
        upper = math.inf if about["upper"] is None else about["upper"]
        label = about["label"]
        known.pop(name, None)
        if any(label == other.label for other in known.values()):  # figures tell measures apart by it
            label += f" ({name})"
        known[name] = Measure(label, {name: 1}, lower, upper, about["cost"])
    return known


def plugged_in(known: Measures) -> list[str]:
    return [name for name, own in known.items() if own != MEASURES.get(name) and own.deadline_ns is None]


def needs_log(measure: Measure) -> bool:
    """Whether it is taken from the events themselves, and not from a number for each run."""
    return measure.percent is not None or measure.deadline_ns is not None


def costs_among(known: Measures) -> set[str]:
    return {name for name, measure in known.items() if measure.cost}


def domain_of(metric: str, known: Measures = MEASURES, expected: Iterable[float | None] = ()) -> Domain:
    """`expected` has each run's number of events, which bounds the true ones."""
    if (measure := known.get(metric)) is None:
        return ANY
    if metric == "true_positives" and len(due := set(expected)) == 1:
        return Domain(0, due.pop() or 1)
    whole = all(term in COUNTS for term in measure.terms)
    return Domain(measure.lower, measure.upper, reach=int(whole))
