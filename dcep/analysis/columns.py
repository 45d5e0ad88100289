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
KINDS = (*RESENT_KINDS, "ack", "summary")
DELAY_PARTS = ("network", "buffering", "queueing", "processing")
ENERGY_PARTS = ("sending", "receiving", "beacon", "processing", "idle")
BOUNDS = ("static", "clairvoyant", "floor")

COUNTS = (
    "expected",
    "true_positives",
    "false_positives",
    "duplicates",
    "overhead_messages",
    "overhead_bytes",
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
