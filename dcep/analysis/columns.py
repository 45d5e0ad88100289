"""The names of the metrics that are counts, and of the parts of a delay."""

KINDS = ("subscription", "unsubscription", "event", "marker", "ack")
DELAY_PARTS = ("network", "buffering", "queueing", "processing")

COUNTS = (
    "expected",
    "true_positives",
    "false_positives",
    "duplicates",
    "overhead_messages",
    "overhead_bytes",
    "retransmissions",
    *(f"{kind}_{unit}" for kind in (*KINDS, "beacon") for unit in ("messages", "bytes")),
    *(f"resent_{kind}_messages" for kind in KINDS if kind != "ack"),
    "readings",
    "late_events",
    "shed_events",
)
