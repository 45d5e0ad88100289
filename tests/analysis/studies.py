"""Small studies, from their runs to their report, in this process."""

from dcep.analysis.claims import write_claims
from dcep.analysis.figures.study import write_figures
from dcep.analysis.losses import write_losses
from dcep.analysis.report import write_report
from dcep.analysis.results import Results
from dcep.analysis.spec import Study
from dcep.study.assemble import assemble
from dcep.study.plan import plan_study


def analysed(folder, plain):
    study = Study.model_validate(plain)
    assemble(plan_study(study), folder / ".cache", folder)
    (folder / "study.json").write_text(study.model_dump_json())
    for write in write_claims, write_losses, write_figures, write_report:
        write(Results(folder))
    return folder
