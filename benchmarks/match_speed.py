"""`dcep match` on a million rows, beside a pass of csv.DictReader."""

import csv
import random
import time

from harness import DCEP, Row, benchmark, measure

QUERIES = {
    "a sequence": "A -> B -> C within 10s",
    "with filters": "A[value > 50] -> B[value > 50] -> C[value > 50] within 10s",
    "with equal ids": "A as a -> B as b -> C as c where a.id == b.id and b.id == c.id within 10s",
    "a conjunction": "A & B & C within 10s",
    "a negation": "A -> !C -> B within 10s",
    "an aggregate": "avg(A.value, 60s) > 50",
    "a disjunction": "(A | B) -> C within 10s",
    "a repetition": "A -> B+ -> C within 10s",
    "a nested pattern": "A[value > 30]{3} -> B & C within 10s",
    "with `select last`": "A -> B -> C within 10s select last",
    "with `reuse`": "A -> B within 10s reuse",
    "with an inequality": "A as a -> B as b where b.value > a.value within 10s",
}
ROWS, REPEATS = 1_000_000, 3


def write(path, rows):
    """Ten readings a second, of three streams."""
    chance, time_s = random.Random(1), 0.0
    with path.open("w") as file:
        file.write("time,stream,value,id\n")
        for _ in range(rows):
            time_s += chance.expovariate(10)
            file.write(
                f"{time_s:.3f},{chance.choice('ABC')},{chance.uniform(0, 100):.2f},{chance.randrange(10)}\n"
            )


def plain_s(path):
    started = time.process_time()
    with path.open(newline="") as file:
        for _ in csv.DictReader(file):
            pass
    return time.process_time() - started


@benchmark()
def match(folder):
    """`dcep match` on a million rows, in CPU seconds of the whole process. The least of three."""
    write(path := folder / "readings.csv", ROWS)
    for name, query in QUERIES.items():
        command = *DCEP, "match", query, path, "--json"
        repeats = [(measure(*command, cwd=folder).cpu_s, plain_s(path)) for _ in range(REPEATS)]
        costs = map(min, zip(*repeats, strict=True))
        yield Row(f"`dcep match`, {name}", "s", *costs, "csv.DictReader", ratio=0.5)
