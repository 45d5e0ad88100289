"""The names of the metrics that are counts, and of the parts of a delay and of energy."""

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
