import polars as pl

from dcep.archive.schema import RUN_TABLES
from tests.support import metrics, summaries


def log(**given):
    empty = {name: pl.DataFrame(schema=schema) for name, schema in RUN_TABLES.items()}
    return {
        name: pl.concat([frame, pl.DataFrame(given.get(name, {}))], how="diagonal_relaxed")
        for name, frame in empty.items()
    }


def test_detections_worked_by_hand():
    found = metrics(
        log(
            expected={"query_id": [0] * 5, "expected_id": range(5), "end_ns": [10**9] * 5},
            notifications={
                "query_id": [0] * 7,
                "expected_id": [0, 0, 0, 1, 4, None, None],
                "time_ns": [s * 10**9 for s in (9, 2, 8, 3, 7, 1, 1)],
            },
        )
    )
    assert [found[name] for name in ("expected", "true_positives", "false_positives", "duplicates")] == [
        5,
        3,
        2,
        2,
    ]
    assert (found["delivery_ratio"], found["delay_mean_s"], found["delay_p95_s"]) == (
        0.6,
        3,
        5.6,
    )  # of 1, 2 and 6 s


def test_overhead_worked_by_hand():
    rows = [
        ("event", 10, 7, 0, 0),
        ("event", 10, 1, 0, 1),
        ("event", 10, 1, 1, 1),
        ("event", 10, 0, 0, 2),  # never sent
        ("ack", 3, 1, 0, 0),
        ("beacon", 500, 1, 0, 0),
    ]
    found = metrics(
        log(
            messages=dict(
                zip(("kind", "bytes", "attempts", "hop", "resend"), zip(*rows, strict=True), strict=True)
            )
        )
    )
    assert (found["overhead_messages"], found["overhead_bytes"], found["retransmissions"]) == (4, 33, 1)
    assert (found["event_messages"], found["resent_event_messages"], found["ack_bytes"]) == (3, 2, 3)


def test_nothing_to_measure_is_null():
    found = metrics(log())
    assert (found["delivery_ratio"], found["delay_mean_s"], found["delay_p95_s"]) == (None, None, None)
    assert (found["air_bytes"], found["deployed"]) == (None, None)


def table(columns, *rows):
    return pl.DataFrame(rows, dict.fromkeys(columns.split(), pl.Int32), orient="row")


def test_deployed_worked_by_hand():
    found = summaries(
        log(
            queries=table("query_id", *zip(range(5))),
            operators=table("query_id operator_id", *((query, id) for query in range(5) for id in range(4))),
            # Replicas and generations count once.
            hosts=table("query_id operator_id replica", (0, 0, 0), (0, 0, 1), (0, 0, 1000), (0, 1, 0)),
            shares=table(
                "query_id operator_id serving_query_id serving_operator_id",
                (2, 3, 1, 0),  # by way of another
                (1, 0, 0, 0),
                (1, 1, 0, 1),
                (1, 2, 0, 2),  # which never ran
            ),
            computations=table("query_id serving_query_id serving_generation", (3, 0, 1)),
        )
    )
    assert found["query_metrics"]["deployed"].to_list() == [0.5, 0.5, 0.25, 0.25, 0]
    assert found["metrics"]["deployed"].item() == 0.3
