"""How long a sweep of 144 runs takes once they are simulated: its archive, and its analysis and report.

`python benchmarks/report_speed.py [FOLDER]`, on an idle machine. A FOLDER keeps the runs for the next time.
"""

import sys
import tempfile
from pathlib import Path

from sweep_speed import timed
from sweeps import DCEP, call, require

SWEEP = [
    *(*DCEP, "sweep", "core", "scenario=lm_hd_rwp,hm_hd_ruins,hm_ld_ruins", "scenario.nodes=15,30"),
    *("query=generated", "query.complexity=2,3", "query.selectivity=2,10"),
    *("placement=centralized,heuristic", "seed=1,2,3", "--cores", "2"),
]
# Each is a whole command, with planning and Snakemake, after this file was deleted.
STAGES = {"archive, analysis and report": "manifest.json", "analysis and report": "report.html"}
LIMIT_S = 20

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(sys.argv[1] if sys.argv[1:] else scratch)
        project.mkdir(exist_ok=True)
        call(*SWEEP, cwd=project)
        for stage, file in STAGES.items():
            (project / "results" / "core" / file).unlink()
            wall_s, cpu_s = timed(*SWEEP, cwd=project)
            print(f"{stage}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU", flush=True)
        require(wall_s < LIMIT_S, f"analysis and report take under {LIMIT_S} s")
