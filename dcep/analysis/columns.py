"""The names of the metrics that are counts."""

KINDS = ("subscription", "event", "marker", "ack")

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
)
