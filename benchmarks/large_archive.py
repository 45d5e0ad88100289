"""The time and peak memory of analysing 100 million message rows: real runs, copied under new seeds."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from harness import benchmark

ROWS = 100_000_000
LIMIT_MB = 2000
RUNS = ["transport=fixed_timer", "query=hs_hc", "workload.rounds=20", "buffer_s=2"]
PLACEMENTS = ("centralized", "heuristic")


def build(folder):
    from functools import partial

    import polars as pl

    from dcep.analysis.metrics import summary_tables
    from dcep.archive.runfile import write_run
    from dcep.archive.writer import ArchiveWriter
    from dcep.sim.run import simulate
    from dcep.study.compose import run_config
    from dcep.study.overrides import one_value_each
    from dcep.study.provenance import provenance

    originals = {}
    for placement in PLACEMENTS:
        config = run_config(one_value_each([*RUNS, f"placement={placement}"]))
        originals[folder / f"{placement}.zip"] = config
        write_run(folder / f"{placement}.zip", partial(simulate, config))
    summaries = ArchiveWriter(folder / "originals").write_runs({path.stem: path for path in originals})
    seeds = -(-ROWS // sum(run.rows["messages"] for run in summaries.values()))
    paths, runs = {}, []
    for path, original in originals.items():
        for config in (original.model_copy(update={"seed": seed}) for seed in range(seeds)):
            paths[config.run_id()] = path
            keys = {"run_id": config.run_id(), "seed": config.seed, "placement": path.stem}
            runs.append(keys | {"config": config.to_json(), "digest": summaries[path.stem].digest})
    writer = ArchiveWriter(folder / "archive")
    writer.write_runs(paths)
    writer.write_summary("runs", pl.DataFrame(runs))
    writer.write_summary(
        "sweeps", pl.DataFrame({"run_id": list(paths), "sweep": "sweep", "variant": "baseline"})
    )
    for name, table in summary_tables(writer.table).items():
        writer.write_summary(name, table)
    writer.write_manifest(provenance() | {"inputs": {}})


def metrics(folder):
    from dcep.analysis.metrics import summary_tables
    from dcep.archive.reader import Archive

    summary_tables(Archive(folder / "archive").table)


def read(folder):
    import dcep

    dcep.read(folder / "archive", "messages").group_by("placement", "outcome").len().collect(
        engine="streaming"
    )


def measure(name, *arguments):
    """In a process of its own. This one imports no library, as a child's peak includes its parent's."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    seconds, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"| {name} | {seconds:.0f} | {cpu_s:.0f} | {megabytes:,.0f} |", flush=True)
    return megabytes


@benchmark(long=True)
def verify(folder):
    """`dcep verify` of 100 million message rows. Each version writes its own archive, with its own script."""
    costs = []
    for index, tree in enumerate((harness.CHECKOUT, harness.release_1())):
        (own := folder / str(index)).mkdir()
        harness.measure(
            sys.executable, tree / "benchmarks" / "large_archive.py", "build", own, cwd=own, tree=tree
        )
        costs.append(harness.measure(*harness.DCEP, "verify", "archive", cwd=own, tree=tree))
    yield harness.Row("`dcep verify` of 100 million hops", "s", *(cost.wall_s for cost in costs), at_most=30)
    yield harness.Row("its memory", "MB", *(cost.peak_mb for cost in costs))


def main(folder):
    archive, pack = folder / "archive", folder / "pack.zip"
    print("| Step | Wall, s | CPU, s | Peak, MB |\n| --- | ---: | ---: | ---: |")
    peaks = [
        measure("writing the archive and its metrics", __file__, "build", folder),
        measure("the metrics alone", __file__, "metrics", folder),
        measure("hops by placement and outcome, with `dcep.read`", __file__, "read", folder),
        measure("`dcep pack`", "-m", "dcep", "pack", archive, "--out", pack),
        measure("`dcep verify`, of the zip", "-m", "dcep", "verify", pack),
        measure(
            "`dcep compare --across placement`", "-m", "dcep", "compare", archive, "--across", "placement"
        ),
    ]
    rows = {
        name: table["rows"]
        for name, table in json.loads((archive / "manifest.json").read_text())["tables"].items()
    }
    print(
        f"\n{rows['runs']:,} runs, {rows['messages']:,} message rows and {sum(rows.values()):,} rows in all."
    )
    print(f"The zip takes {pack.stat().st_size / 1e6:,.0f} MB.")
    if max(peaks) > LIMIT_MB:
        sys.exit(f"over the limit of {LIMIT_MB:,} MB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        {"build": build, "metrics": metrics, "read": read}[sys.argv[1]](Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
