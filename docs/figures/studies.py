"""Draws the studies' figures in the manual anew, from results/reference: python -m docs.figures.studies"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import dcep
from dcep.analysis.benchmark.outputs import BenchmarkResults
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.figures.published import add_published
from dcep.analysis.plots.source import Source
from dcep.analysis.results import Results
from dcep.study.definition import Request, load_study

HERE = Path(__file__).parent
REFERENCE = HERE.parents[1] / "results" / "reference"

OWN = {  # by file: the study, its sweep and its figure
    "automatic_reconfiguration": ("automatic_reconfiguration", "changing", "changing"),
    "proximity_cost": ("proximity", "layouts", "cost_ideal"),
    "reconfiguration": ("reconfiguration", "paper", "figure_2"),
    "vehicular_edge": ("vehicular_edge", "density", "density"),
}


def main(folder: Path) -> None:
    for file, (study, sweep, name) in OWN.items():
        asked = load_study(Request(study, study)).sweeps[sweep].figures[name].model_dump()
        asked |= {"sweep": sweep, "y": [y for y in asked["y"] if y != "delay_p95_s"]}  # that takes the log
        dcep.plot(REFERENCE / study, **asked).savefig(HERE / f"{file}.png", dpi=200)
    gallery, thesis = Gallery(folder), Results(REFERENCE / "distributed_placement")
    add_published(gallery, Source.of(thesis), thesis.study.published)
    shutil.copy(folder / "published_against_measured.png", HERE)
    benchmark = Results(REFERENCE / "policy_benchmark")
    BenchmarkResults(benchmark, benchmark.study.contest).add_figures(gallery)
    for file, name in ("cost_and_delay", "cost_and_delay"), ("challenge", "challenge_mobility_aware"):
        shutil.copy(folder / f"{name}.png", HERE / f"benchmark_{file}.png")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
