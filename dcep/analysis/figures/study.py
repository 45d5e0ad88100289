"""Which figures a study gets."""

from dcep.analysis.benchmark.outputs import Standings
from dcep.analysis.claims import judge
from dcep.analysis.drawing.gallery import new_gallery
from dcep.analysis.figures.arranged import add_arranged
from dcep.analysis.figures.losses import add_losses
from dcep.analysis.figures.published import add_published, add_reductions
from dcep.analysis.figures.scenes import add_scenes
from dcep.analysis.figures.sweeps import add_sweep
from dcep.analysis.results import Results


def write_figures(results: Results) -> None:
    with new_gallery(results.folder) as gallery:
        add_reductions(gallery, judge(results))
        if results.study.published:
            add_published(gallery, results, results.study.published)
        if results.study.benchmark:
            Standings(results, results.study.benchmark).add_figures(gallery)
        add_scenes(gallery, results)
        for name in results.study.sweeps:
            if not add_arranged(gallery, results, name) and name not in results.study.benchmarked:
                add_sweep(gallery, results, name)
        add_losses(gallery, results)
