import os

from dcep.study.provenance import simulator_key
from dcep.study.workflow import Studies
from dcep.traces.replay import CACHE_VARIABLE

CACHE = "results/.cache"
# A trace is parsed once, while its sweep is validated; jobs load the result.
os.environ[CACHE_VARIABLE] = os.path.abspath(f"{CACHE}/{simulator_key()}/traces")

studies = Studies(config)
REPORT = "results/{study}/report.html"


wildcard_constraints:
    study=studies.pattern(experiments=False),
    experiment=studies.pattern(experiments=True),


rule papers:
    input:
        expand(REPORT, study=studies.shipped),


for study in studies.shipped:

    rule:
        name:
            study
        input:
            expand(REPORT, study=study),
