"""Small studies, from their runs to their report, in this process."""

import pytest

from dcep.analysis.claims import write_claims
from dcep.analysis.drawing.style import PrintFigure
from dcep.analysis.figures.study import write_figures
from dcep.analysis.losses import write_losses
from dcep.analysis.results import Results
from dcep.analysis.spec import Study
from dcep.study.assemble import assemble
from dcep.study.batches import Failure
from dcep.study.plan import plan_study
from dcep.study.report import write_report


def archived(folder, plain, fails=lambda point: False):
    study = Study.model_validate(plain)
    plan = plan_study(study)
    runs = zip(plan.runs, plan.points, strict=True)
    failed = {run.id: Failure("no <luck>", "Traceback") for run, point in runs if fails(point)}
    assemble(plan, folder / ".cache", folder, failed)
    (folder / "study.json").write_text(study.model_dump_json())
    return folder


def analysed(folder, plain, fails=lambda point: False, rendered=False):
    return analyse(archived(folder, plain, fails), rendered)


def analyse(folder, rendered=False):
    """Figures are always built. Only if `rendered` are they laid out and saved, which takes far longer."""
    with pytest.MonkeyPatch.context() as patch:
        if not rendered:
            patch.setattr(PrintFigure, "rendered", lambda *_, **__: b"")
        for write in write_claims, write_losses, write_figures, write_report:
            write(Results(folder))
    return folder
