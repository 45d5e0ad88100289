"""Reads generated SUMO files of 50 and 500 MB: python benchmarks/read_sumo.py [MEGABYTES]

The larger must load in under 1 GB of memory, and in at most 12 times the CPU time of the smaller.
"""

import math
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

from dcep.traces.reading import formats, read_trace

MAX_MEMORY_MB = 1000
MAX_RATIO = 12
ON_THE_ROAD = 500  # vehicles at a time; one joins and one leaves each second


def write_fcd(path: Path, megabytes: float) -> int:
    """With SUMO's default attributes. Returns the number of positions."""
    step = 0
    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<fcd-export>\n')
        while file.tell() < megabytes * 1e6:
            file.write(f'    <timestep time="{step}.00">\n')
            for vehicle in range(step, step + ON_THE_ROAD):
                driven = 10.0 * (step + ON_THE_ROAD - vehicle)
                x, y = 5000 + driven * math.cos(vehicle), 5000 + driven * math.sin(vehicle)
                file.write(
                    f'        <vehicle id="veh{vehicle}" x="{x:.2f}" y="{y:.2f}" angle="90.00" type="car"'
                    f' speed="10.00" pos="{driven % 200:.2f}" lane="A1B1_0" slope="0.00"/>\n'
                )
            file.write("    </timestep>\n")
            step += 1
        file.write("</fcd-export>\n")
    return step * ON_THE_ROAD


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds, and the peak memory of the whole process in MB."""
    formats()  # imports are no part of the cost per byte
    start = time.process_time()
    read_trace(path)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(largest_mb: float) -> bool:
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fcd.xml")
        for megabytes in (largest_mb / 10, largest_mb):
            positions = write_fcd(path, megabytes)
            with multiprocessing.get_context("spawn").Pool(1) as fresh:  # so that the peak is this file's
                seconds, peak_mb = fresh.apply(measure, [path])
            print(
                f"{megabytes:5.0f} MB, {positions:9,} positions: {seconds:5.1f} s of CPU, {peak_mb:4.0f} MB"
            )
            costs.append(seconds)
    ratio = costs[1] / costs[0]
    print(f"ten times the input costs {ratio:.1f} times as much")
    return peak_mb < MAX_MEMORY_MB and ratio <= MAX_RATIO


if __name__ == "__main__":
    sys.exit(not main(float(sys.argv[1]) if len(sys.argv) > 1 else 500))
