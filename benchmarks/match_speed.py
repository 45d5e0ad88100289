"""`dcep match` on three-step sequences, beside a pass of csv.DictReader. Exits with 1 on a miss."""

import csv
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dcep.cep.limits import Limits
from dcep.cep.needs import QueryDemand
from dcep.cep.reference import Evaluator
from dcep.cep.splitting import compile_query
from dcep.traces.base import ReadOptions
from dcep.traces.query_readings import QueryReadings

QUERIES = [
    "A -> B -> C within 10s",
    "A[value > 50] -> B[value > 50] -> C[value > 50] within 10s",
    "A as a -> B as b -> C as c where a.id == b.id and b.id == c.id within 10s",
]
ROWS, REPEATS = 1_000_000, 3
MOST_RATIO, MOST_GROWTH = 10, 12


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


def match_s(query, path):
    """CPU seconds of the whole process, on all its threads."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "dcep", "match", query, path, "--json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def most_state(query, path):
    """The most events that the operators hold, looked at after every hundredth match."""
    tree = compile_query(query)
    readings = QueryReadings(path, ReadOptions(), QueryDemand([tree]))
    evaluator = Evaluator(tree, Limits.of_file(readings.size))
    return max(evaluator.state() for index, _ in enumerate(evaluator.matches(readings)) if index % 100 == 0)


def main(small, large):
    write(small, ROWS // 10)
    write(large, ROWS)
    print(
        "| Query | DictReader, s | dcep, s | Ratio | On a tenth, s | Growth | Most state, tenth and whole |"
    )
    print("| --- |" + " ---: |" * 6)
    missed = False
    for query in QUERIES:
        repeats = [(plain_s(large), match_s(query, large), match_s(query, small)) for _ in range(REPEATS)]
        plain, whole, tenth = map(min, zip(*repeats, strict=True))
        states = most_state(query, small), most_state(query, large)
        print(
            f"| `{query}` | {plain:.2f} | {whole:.2f} | {whole / plain:.1f} | {tenth:.2f} | "
            f"{whole / tenth:.1f} | {states[0]}, {states[1]} |",
            flush=True,
        )
        missed |= whole > MOST_RATIO * plain or whole > MOST_GROWTH * tenth or states[1] > 2 * states[0]
    return missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder, "small.csv"), Path(folder, "large.csv")))
