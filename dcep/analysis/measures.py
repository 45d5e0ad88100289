"""The names of the metrics, and the measures that figures and claims may name: metrics, and sums of them."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dcep.analysis.statistics import ANY, Domain

RESENT_KINDS = (
    "subscription",
    "unsubscription",
    "event",
    "marker",
    "reconfiguration",
    "placement",
    "adaptation",
    "migration",
)
KINDS = (*RESENT_KINDS, "ack", "summary", "announcement")
DELAY_PARTS = ("network", "buffering", "queueing", "processing")
ENERGY_PARTS = ("sending", "receiving", "beacon", "processing", "idle")
BOUNDS = ("static", "clairvoyant", "floor")
AIR = "air_bytes"

# By table: the columns that an archive of format 1 lacks.
SINCE_FORMAT_2 = {"metrics": ("deployed", "air_bytes"), "query_metrics": ("deployed",)}

# Null in a run without proximity events, or without mobile queries.
OF_PROXIMITIES = (
    "publications",
    "sent_events",
    "proximity_expected",
    "proximity_deliveries",
    "proximity_delivery_ratio",
    "cached_deliveries",
    "cost_per_event",
    "relays_per_consumer",
    "filtered_share",
    "discovery_cost",
    "coverage",
    "discovery_latency_s",
)
OF_RANGES = (
    "ranges",
    "recall",
    "first_result_s",
    "first_result_median_s",
    "answered_share",
    "catch_up_s",
    "closed_share",
    "prepared_share",
    "reused_share",
)
TIMED = ("raise_us", "deliver_us")  # of the machine, and so in timings.csv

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


class Measure(NamedTuple):
    """The quantities that figures and claims may name: the metrics table's, and sums of them."""

    label: str
    terms: dict[str, int]  # a weighted sum of metrics
    upper: float | None = None
    lower: float = 0

    def of(self, metric: Callable[[str], Any]) -> Any:
        """Its value, or its expression, given those of the metrics. A null stays null."""
        return sum(metric(name) * weight for name, weight in self.terms.items())


_RESENT = {f"resent_{kind}_messages": 1 for kind in RESENT_KINDS}
_SHARES = {
    "deployed": "Share of operators deployed",
    "precision": "Precision",
    "recall": "Recall",
    "proximity_delivery_ratio": "Delivery ratio of proximity events",
    "filtered_share": "Share filtered out",
    "answered_share": "Share of ranges answered",
    "closed_share": "Share of ranges closed",
    "prepared_share": "Share of ranges prepared",
    "reused_share": "Share of ranges reused",
}
_OF_PLACES = {
    "publications": "Events raised",
    "sent_events": "Events sent",
    "proximity_expected": "Deliveries due",
    "proximity_deliveries": "Deliveries",
    "cached_deliveries": "Deliveries from a cache",
    "cost_per_event": "Messages per event",
    "relays_per_consumer": "Relays per consumer",
    "discovery_cost": "Messages per announcement",
    "coverage": "Discovery coverage",
    "discovery_latency_s": "Discovery latency (s)",
    "raise_us": "Time to raise (µs)",
    "deliver_us": "Time to deliver (µs)",
    "ranges": "Ranges",
    "first_result_s": "Time to first result (s)",
    "first_result_median_s": "Median time to first result (s)",
    "catch_up_s": "Time to catch up (s)",
}

MEASURES = {name: Measure(name.replace("_", " ").capitalize(), {name: 1}) for name in COUNTS} | {
    "overhead_messages": Measure("Overhead (messages)", {"overhead_messages": 1}),
    "overhead_bytes": Measure("Overhead (bytes)", {"overhead_bytes": 1}),
    "air_bytes": Measure("On the air (bytes)", {"air_bytes": 1}),
    "retransmissions": Measure("Resent copies, each once", {"retransmissions": 1}),
    "ack_messages": Measure("Acknowledgements (messages)", {"ack_messages": 1}),
    "ack_bytes": Measure("Acknowledgement bytes", {"ack_bytes": 1}),
    "summary_messages": Measure("Summaries (messages)", {"summary_messages": 1}),
    "announcement_messages": Measure("Announcements (messages)", {"announcement_messages": 1}),
    **{
        f"resent_{kind}_messages": Measure(f"Hops of resent {kind} copies", {f"resent_{kind}_messages": 1})
        for kind in RESENT_KINDS
    },
    "delivery_ratio": Measure("Delivery ratio", {"delivery_ratio": 1}, upper=1),
    "delay_mean_s": Measure("Mean delay (s)", {"delay_mean_s": 1}),
    "delay_p95_s": Measure("95th percentile delay (s)", {"delay_p95_s": 1}),
    **{
        f"delay_{part}_s": Measure(f"{part.capitalize()} (s)", {f"delay_{part}_s": 1}) for part in DELAY_PARTS
    },
    "selectivity_achieved": Measure("Selectivity achieved", {"selectivity_achieved": 1}),
    "placement_s": Measure("Placement time (s)", {"placement_s": 1}),
    "energy_j": Measure("Energy (J)", {"energy_j": 1}),
    **{f"energy_{part}_j": Measure(f"Energy, {part} (J)", {f"energy_{part}_j": 1}) for part in ENERGY_PARTS},
    "network_lifetime_s": Measure("Network lifetime (s)", {"network_lifetime_s": 1}),
    "link_change_interval_s": Measure("Between link changes (s)", {"link_change_interval_s": 1}),
    "middleware_bytes": Measure(
        "Overhead less summaries (bytes)", {"overhead_bytes": 1, "summary_bytes": -1}
    ),
    "subscription_and_event_messages": Measure(
        "Subscription + event messages", {"subscription_messages": 1, "event_messages": 1}
    ),
    **{
        f"first_{kind}_messages": Measure(
            f"{label} (messages)", {f"{kind}_messages": 1, f"resent_{kind}_messages": -1}
        )
        for kind, label in {
            "subscription": "Subscriptions",
            "unsubscription": "Unsubscriptions",
            "event": "Events",
            "marker": "Markers",
            "reconfiguration": "Reconfiguration",
            "placement": "Placement protocol",
            "adaptation": "Adaptation",
            "migration": "Migration",
        }.items()
    },
    "migration_downtime_s": Measure("Migration downtime (s)", {"migration_downtime_s": 1}),
    "usage_bytes": Measure("Usage (byte hops)", {"usage_bytes": 1}),
    **{f"{name}_bytes": Measure(f"Usage, {name} (byte hops)", {f"{name}_bytes": 1}) for name in BOUNDS},
    **{f"{name}_gap": Measure(f"Gap to {name}", {f"{name}_gap": 1}, lower=-1) for name in BOUNDS},
    "resent_messages": Measure("Hops of resent copies", _RESENT),
    **{name: Measure(label, {name: 1}, upper=1) for name, label in _SHARES.items()},
    **{name: Measure(label, {name: 1}) for name, label in _OF_PLACES.items()},
}

# Taken over the events that were notified.
DELAYS = frozenset(name for name in MEASURES if name.startswith("delay_"))

# What a run can save by delivering less. The bounds are not among them, as no policy changes those.
COSTS = frozenset(
    {name for name in MEASURES if name.endswith(("_messages", "_bytes", "_j", "_gap"))}
    - {f"{name}_bytes" for name in BOUNDS}
    | {"retransmissions", "network_lifetime_s", "cost_per_event", "relays_per_consumer", "discovery_cost"}
)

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


def domain_of(metric: str, expected: Iterable[float | None] = ()) -> Domain:
    """`expected` has each run's number of events, which bounds the true ones."""
    if (measure := MEASURES.get(metric)) is None:
        return ANY
    if metric == "true_positives" and len(due := set(expected)) == 1:
        return Domain(0, due.pop() or 1)
    whole = all(term in COUNTS for term in measure.terms)
    return Domain(measure.lower, measure.upper or math.inf, reach=int(whole))
