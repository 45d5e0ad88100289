import os

from dcep.study.provenance import simulator_key
from dcep.study.workflow import Studies
from dcep.traces.replay import CACHE_VARIABLE

CACHE = "results/.cache"
# A trace is parsed once, while its sweep is validated; jobs load the result.
os.environ[CACHE_VARIABLE] = os.path.abspath(f"{CACHE}/{simulator_key()}/traces")

studies = Studies(config)


wildcard_constraints:
    study=studies.pattern(experiments=False),
    experiment=studies.pattern(experiments=True),
    stage="archive|analysis",


rule stamp:
    """An empty file, named by the digest of all that a stage depends on, so that any change outdates it.

    Snakemake's own records would not do: they miss imported modules, and do not travel with results.
    """
    output:
        "results/{name}/.{stage}-{digest}",
    params:
        older="results/{name}/.{stage}-",
    message:
        "{wildcards.name}: the {wildcards.stage} is due"
    shell:
        "rm -f {params.older:q}* && touch {output:q}"


rule papers:
    input:
        lambda wildcards: studies.targets(*studies.shipped),


for study in studies.shipped:

    rule:
        name:
            study
        input:
            lambda wildcards, study=study: studies.targets(study),
