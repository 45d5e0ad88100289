"""Draws the manual's figures that no reference has the runs for: python -m docs.figures.simulated"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import dcep

HERE = Path(__file__).parent.resolve()

FIGURES = {  # by file: the sweep, and what is drawn of it
    "plot": (
        "scenario=lm_hd_rwp,hm_hd_ruins,hm_ld_ruins scenario.nodes=15,30 placement=centralized,heuristic "
        "query=generated query.complexity=2 query.selectivity=2 seed=1,2,3",
        {"y": "overhead_bytes", "x": "scenario.nodes", "hue": "placement", "col": "scenario"},
    ),
    "proximity_scenes": (
        "scenario=layout_a,layout_b,layout_c,layout_d,layout_e,crossing "
        "network=ideal proximity.duration_s=300",
        {"figure": "scenes"},
    ),
    "mobile_scenes": ("mobile_query=reactive scenario=road_grid,sumo_grid", {"figure": "scenes"}),
}

if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        for file, (overrides, asked) in FIGURES.items():
            sweep = dcep.sweep(file, overrides.split(), cores=1)
            dcep.plot(sweep.path, **asked).savefig(HERE / f"{file}.png", dpi=150)
