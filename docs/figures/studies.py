"""Draws the studies' figures in the manual anew, from results/reference: python -m docs.figures.studies"""

from pathlib import Path

import dcep
from dcep.analysis.measures import PERCENTILES
from dcep.study.definition import Request, load_study

HERE = Path(__file__).parent
REFERENCE = HERE.parents[1] / "results" / "reference"

FIGURES = {  # by file: the study, and its figure
    "automatic_reconfiguration": ("automatic_reconfiguration", "changing"),
    "benchmark_challenge": ("policy_benchmark", "challenge_mobility_aware"),
    "benchmark_cost_and_delay": ("policy_benchmark", "cost_and_delay"),
    "proximity_cost": ("proximity", "cost_ideal"),
    "published_against_measured": ("distributed_placement", "published_against_measured"),
    "reconfiguration": ("reconfiguration", "figure_2"),
    "vehicular_edge": ("vehicular_edge", "density"),
}


def asked(study: str, name: str) -> dict:
    """A reference has no log, and so no percentiles."""
    for sweep, own in load_study(Request(study, study)).sweeps.items():
        if plot := own.figures.get(name):
            return plot.model_dump() | {"sweep": sweep, "y": [y for y in plot.y if y not in PERCENTILES]}
    return {"figure": name}


if __name__ == "__main__":
    for file, (study, name) in FIGURES.items():
        dcep.plot(REFERENCE / study, **asked(study, name)).savefig(HERE / f"{file}.png", dpi=200)
