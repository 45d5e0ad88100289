"""The tables that a run fills; an archive adds `run_id`. docs/reference/columns.yaml describes them."""

import polars as pl

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
TIMINGS = "timings.csv"
PLUG_INS = "plug_ins"  # the folder of their source, if there are any; and its key in the manifest
MESSAGES = "messages"  # the one table that is a folder of files

REPLICAS_PER_GENERATION = 1000  # what each generation adds to the column `replica`

_TIME = _ID = pl.Int64()
_NODE = _SMALL = pl.Int32()
_TEXT = pl.String()
_IDS = pl.List(pl.Int64)
_METRES = pl.Float64()
_STRETCH: dict[str, pl.DataType] = {"proximity_id": _SMALL, "node": _NODE, "time_ns": _TIME, "end_ns": _TIME}

RUN_TABLES: dict[str, dict[str, pl.DataType]] = {
    MESSAGES: {
        "time_ns": _TIME,
        "end_ns": _TIME,
        "message_id": _ID,
        "kind": _TEXT,
        "origin": _NODE,
        "destination": _NODE,
        "sender": _NODE,
        "receiver": _NODE,
        "bytes": pl.Int64(),  # wide, as people sum it
        "attempts": _SMALL,
        "outcome": _TEXT,
        "hop": _SMALL,
        "resend": _SMALL,
        "query_id": _SMALL,
    },
    "contents": {
        "message_id": _ID,
        "original_id": _ID,
        "event_id": _ID,
        "progress_ns": _TIME,
        "operator_id": _SMALL,
        "acknowledged_id": _ID,
    },
    "bundles": {"original_id": _ID, "event_id": _ID},
    "waits": {
        "message_id": _ID,
        "node": _NODE,
        "destination": _NODE,
        "kind": _TEXT,
        "query_id": _SMALL,
        "time_ns": _TIME,
        "end_ns": _TIME,
        "cause": _TEXT,
    },
    "traffic": {
        "query_id": _SMALL,
        "kind": _TEXT,
        "resent": pl.Boolean(),
        "first_hop": pl.Boolean(),
        "messages": pl.Int64(),
        "bytes": pl.Int64(),
    },
    "carried": {"message_id": _ID, "node": _NODE, "time_ns": _TIME, "end_ns": _TIME, "cause": _TEXT},
    "receptions": {"time_ns": _TIME, "message_id": _ID, "receiver": _NODE},
    "beacons": {"node": _NODE, "messages": pl.Int64(), "bytes": pl.Int64()},
    "air": {"node": _NODE, "frames": pl.Int64(), "bytes": pl.Int64()},
    "readings": {
        "reading_id": _ID,
        "time_ns": _TIME,
        "node": _NODE,
        "stream": _TEXT,
        "sequence": _ID,
        "value": pl.Float64(),
    },
    "attributes": {"reading_id": _ID, "name": _TEXT, "value": pl.Float64(), "text": _TEXT},
    "queries": {
        "query_id": _SMALL,
        "sink": _NODE,
        "text": _TEXT,
        "subscribed_ns": _TIME,
        "start_ns": _TIME,
        "end_ns": _TIME,
        "readings": pl.Int64(),
        "selectivity_asked": pl.Float64(),
    },
    "operators": {
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "parent_id": _SMALL,
        "kind": _TEXT,
        "stream": _TEXT,
        "text": _TEXT,
    },
    "hosts": {"time_ns": _TIME, "query_id": _SMALL, "operator_id": _SMALL, "replica": _SMALL, "node": _NODE},
    "removals": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "replica": _SMALL,
        "node": _NODE,
    },
    "unplaced": {"time_ns": _TIME, "query_id": _SMALL, "operator_id": _SMALL, "node": _NODE, "reason": _TEXT},
    "activations": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "replica": _SMALL,
        "node": _NODE,
        "active": pl.Boolean(),
    },
    "reconfigurations": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "mobility_class": _TEXT,
        "placement": _TEXT,
        "carry": pl.Boolean(),
        "generation": _SMALL,
    },
    "plans": {
        "time_ns": _TIME,
        "end_ns": _TIME,
        "query_id": _SMALL,
        "trigger": _TEXT,
        "outcome": _TEXT,
        "old_cost": pl.Float64(),
        "new_cost": pl.Float64(),
        "reason": _TEXT,
    },
    "solutions": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "queries": _SMALL,
        "limit": _TEXT,
        **dict.fromkeys(("cost", "bound", "gap"), pl.Float64()),
    },
    "migrations": {
        "time_ns": _TIME,
        "end_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "replica": _SMALL,
        "origin": _NODE,
        "destination": _NODE,
        "state_events": pl.Int64(),
        "state_bytes": pl.Int64(),
        "downtime_ns": _TIME,
    },
    "usage": {
        "query_id": _SMALL,
        "step_ns": _TIME,
        "steps": _SMALL,
        "connected_steps": _SMALL,
        "usage_bytes": pl.Int64(),
        "static_bytes": pl.Int64(),
        "clairvoyant_bytes": pl.Int64(),
        "floor_bytes": pl.Int64(),
    },
    "shares": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "node": _NODE,
        "serving_query_id": _SMALL,
        "serving_operator_id": _SMALL,
    },
    "spreads": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "generation": _SMALL,
        "attribute": _TEXT,
        "instances": _SMALL,
    },
    "holdups": {
        "time_ns": _TIME,
        "end_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "node": _NODE,
        "producer": _NODE,
        "progress_ns": _TIME,
    },
    "silences": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "node": _NODE,
        "producer": _NODE,
        "progress_ns": _TIME,
    },
    "feeds": {"time_ns": _TIME, "query_id": _SMALL, "operator_id": _SMALL, "node": _NODE},
    "events": {
        "event_id": _ID,
        "time_ns": _TIME,
        "node": _NODE,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "replica": _SMALL,
        "start_ns": _TIME,
        "end_ns": _TIME,
        "inputs": _IDS,
        "arrived_ns": _TIME,
        "released_ns": _TIME,
        "started_ns": _TIME,
    },
    "discards": {
        "time_ns": _TIME,
        "node": _NODE,
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "event_id": _ID,
        "cause": _TEXT,
    },
    "stalls": {
        "query_id": _SMALL,
        "operator_id": _SMALL,
        "replica": _SMALL,
        "node": _NODE,
        "events": pl.Int64(),
        "input_id": _SMALL,
        "progress_ns": _TIME,
    },
    "expected": {
        "query_id": _SMALL,
        "expected_id": _ID,
        "start_ns": _TIME,
        "end_ns": _TIME,
        "readings": _IDS,
        "stand_ins": _IDS,
        "range_id": _SMALL,
    },
    "notifications": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "event_id": _ID,
        "expected_id": _ID,
        "readings": _IDS,
        "network_ns": _TIME,
        "buffering_ns": _TIME,
        "queueing_ns": _TIME,
        "processing_ns": _TIME,
        "range_id": _SMALL,
    },
    "windows": {
        "list_name": _TEXT,
        "query_id": _SMALL,
        "owner_id": _ID,
        "series_id": _SMALL,
        "first_position": _SMALL,
        "last_position": _SMALL,
        "reading_id": _ID,
    },
    "window_readings": {
        "list_name": _TEXT,
        "query_id": _SMALL,
        "series_id": _SMALL,
        "position": _SMALL,
        "reading_id": _ID,
    },
    "nodes": {"node": _NODE, "label": _TEXT, "sink": pl.Boolean()},
    "trajectories": {"node": _NODE, "time_ns": _TIME, "x_m": pl.Float64(), "y_m": pl.Float64()},
    "links": {"a": _NODE, "b": _NODE, "up_ns": _TIME, "down_ns": _TIME},
    "classes": {"node": _NODE, "name": _TEXT, **dict.fromkeys(("radio", "wired", "cellular"), pl.Boolean())},
    "backhaul_links": {"a": _NODE, "b": _NODE, "link": _TEXT, "up_ns": _TIME, "down_ns": _TIME},
    "attachments": {"node": _NODE, "unit": _NODE, "hops": _SMALL, "time_ns": _TIME, "end_ns": _TIME},
    "hop_links": {"message_id": _ID, "hop": _SMALL, "time_ns": _TIME, "sender": _NODE, "link": _TEXT},
    "link_traffic": {
        "link": _TEXT,
        **dict.fromkeys(("messages", "bytes", "signal_messages", "signal_bytes"), pl.Int64()),
    },
    "faults": {"time_ns": _TIME, "end_ns": _TIME, "kind": _TEXT, "node": _NODE, "other": _NODE},
    "energy": {
        "node": _NODE,
        "sending_nj": pl.Int64(),
        "receiving_nj": pl.Int64(),
        "beacon_nj": pl.Int64(),
        "processing_nj": pl.Int64(),
        "idle_nj": pl.Int64(),
    },
    "phases": {
        "subscription_ns": _TIME,
        "readings_ns": _TIME,
        "drain_ns": _TIME,
        "horizon_ns": _TIME,
        "end_ns": _TIME,
    },
    "proximities": {
        "proximity_id": _SMALL,
        "producer": _NODE,
        "subject": _TEXT,
        "group_id": _ID,
        "time_ns": _TIME,
        "end_ns": _TIME,
        **dict.fromkeys(
            ("x_m", "y_m", "radius_m", "width_m", "height_m", "reference_x_m", "reference_y_m"), _METRES
        ),
    },
    "subscriptions": {
        "subscription_id": _SMALL,
        "node": _NODE,
        "subject": _TEXT,
        "filter": _TEXT,
        "time_ns": _TIME,
        "end_ns": _TIME,
        "stream": _TEXT,
    },
    "publications": {
        "publication_id": _ID,
        "time_ns": _TIME,
        "producer": _NODE,
        "subject": _TEXT,
        "expires_ns": _TIME,
        "content": _TEXT,
        "sent": pl.Boolean(),
    },
    "due": {"publication_id": _ID, "subscription_id": _SMALL},
    "deliveries": {
        "time_ns": _TIME,
        "publication_id": _ID,
        "subscription_id": _SMALL,
        "delay_ns": _TIME,
        "verdict": _TEXT,
    },
    "fates": {"node": _NODE, "fate": _TEXT, "events": pl.Int64()},
    "refusals": {"time_ns": _TIME, "node": _NODE, "publication_id": _ID, "fate": _TEXT},
    "broadcasts": {"message_id": _ID, "proximity_id": _SMALL, "publication_id": _ID},
    "visits": _STRETCH,
    "discoveries": _STRETCH,
    "memberships": _STRETCH,
    "ranges": {
        "query_id": _SMALL,
        "range_id": _SMALL,
        **dict.fromkeys(("x_m", "y_m", "radius_m"), _METRES),
        **dict.fromkeys(("from_ns", "time_ns", "end_ns", "caught_up_ns", "closed_ns"), _TIME),
        "generation": _SMALL,
        "prepared": pl.Boolean(),
    },
    "computations": {
        "time_ns": _TIME,
        "query_id": _SMALL,
        "generation": _SMALL,
        "x_m": _METRES,
        "y_m": _METRES,
        "from_ns": _TIME,
        "serving_query_id": _SMALL,
        "serving_generation": _SMALL,
    },
    "applications": {"name": _TEXT, "start_ns": _TIME, "end_ns": _TIME},
    "records": {"time_ns": _TIME, "node": _NODE, "name": _TEXT, "value": pl.Float64(), "fields": _TEXT},
}

INFRASTRUCTURE_TABLES = ("classes", "backhaul_links", "attachments", "hop_links", "link_traffic")
OWN_TABLES = ("applications", "records")  # of a user's own application
PROXIMITY_TABLES = (
    *("proximities", "subscriptions", "publications", "due", "deliveries", "fates", "refusals"),
    *("broadcasts", "visits", "discoveries", "memberships"),
)
SUMMARY_TABLES = ("runs", "sweeps", "metrics", "query_metrics")

# Only where runs failed, which are then in no other table. These columns follow a run's id and keys.
FAILURES = "failures"
FAILURE_COLUMNS = dict.fromkeys(("sweep", "variant", "error", "command"), _TEXT)


def traffic_of(messages: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    """The rows of `traffic` that stand for these hops. A plain count and sum, which polars streams."""
    sent = messages.filter(pl.col("attempts") > 0, pl.col("kind") != "beacon")
    return sent.group_by(
        *keys, "query_id", "kind", resent=pl.col("resend") > 0, first_hop=pl.col("hop") == 0
    ).agg(pl.len().cast(pl.Int64).alias("messages"), pl.col("bytes").sum())


def file_name(table: str) -> str:
    return table if table == MESSAGES else f"{table}.parquet"


# The manifest comes last: once it is there, so is the rest.
FILES = (*map(file_name, (*RUN_TABLES, *SUMMARY_TABLES)), TIMINGS, MANIFEST)

# A study's archive also has these.
STUDY = "study.json"
SOURCES = "sources.parquet"  # the ns-3 validation's own table
REPORT = "report.html"
CLAIMS = "claims.csv"
SENSITIVITY = "sensitivity.csv"
LOSSES = "losses.csv"
FIGURES = "figures"
ANALYSIS_FILES = (REPORT, STUDY, CLAIMS, SENSITIVITY, LOSSES, FIGURES)
