import os
import shlex
import sys

from dcep.core.garbage import collect_rarely

collect_rarely()  # before the other imports

from dcep.locations import CACHE
from dcep.study.assemble import CLAIMED
from dcep.study.overrides import MAX_RUNS
from dcep.study.provenance import simulator_key
from dcep.study.watching import watch
from dcep.study.workflow import Studies
from dcep.traces.replay import CACHE_VARIABLE

# Each job is a function of this module. The directive `script` would not quote Python's path.
# -P keeps a project's own scripts, such as a statistics.py, from hiding modules.
STEP = shlex.join([sys.executable, "-P", "-m", "dcep.study.steps"])
CURRENT = f"{CACHE}/{simulator_key()}"
# A trace is parsed once, while its sweep is validated; jobs load the result.
os.environ[CACHE_VARIABLE] = os.path.abspath(f"{CURRENT}/traces")

# Priorities. The longest jobs go first: an experiment's, and then the batches. The archives and reports fill the cores
# that the last batches leave idle. Among batches, and among those, the study with the most runs goes first.
BATCHES, EARLY, AT_ONCE = MAX_RUNS + 1, 2 * MAX_RUNS + 2, 2 * MAX_RUNS + 3

studies = Studies(workflow)
watch(workflow, studies)


wildcard_constraints:
    study=studies.pattern(experiments=False),
    experiment=studies.pattern(experiments=True),
    stage="archive|analysis",


onsuccess:
    studies.exit_if_runs_failed(archived=True)


onerror:
    studies.exit_if_runs_failed(archived=False)


rule stamp:
    """An empty file, named by the digest of all that a stage depends on, so that any change outdates it.

    Snakemake's own records would not do: they miss imported modules, and do not travel with results.
    A stage also has its stamp as a parameter, for when only one of its files is asked for.
    """
    output:
        "results/{name}/.{stage}-{digest}",
    priority: AT_ONCE
    localrule: True
    params:
        folder="results/{name}",
    message:
        "{wildcards.name}: the {wildcards.stage} is due"
    shell:
        "touch {params.folder:q}/{CLAIMED} && rm -f {params.folder:q}/.{wildcards.stage}-* && touch {output:q}"


rule papers:
    input:
        lambda wildcards: studies.targets(*studies.papers),
