from dcep.study.assemble import archive_files
from dcep.study.cache import JOBS
from dcep.study.stopping import HALF_WIDTHS


rule compile:
    """Fills Numba's cache, so that the batches do not all compile at once."""
    output:
        touch(CURRENT + "/compiled-{part}"),
    priority: AT_ONCE
    message:
        "compiling the simulator"
    shell:
        "{STEP} compile_kernel {wildcards.part:q}"


rule simulate:
    """A batch of runs that are not in the run cache yet. Its output lists those that failed."""
    input:
        lambda wildcards: ancient(expand(rules.compile.output, part=studies.kernel(wildcards.name))),
    output:
        f"{JOBS}/{{name}}/{{batch}}.done",
    priority: lambda wildcards: BATCHES + studies.runs_in(wildcards.name)
    message:
        "{wildcards.name}: simulating"
    shell:
        "POLARS_MAX_THREADS={threads} {STEP} simulate {wildcards.name:q} {wildcards.batch:q}"


checkpoint assess:
    """For a stopping rule: how wide the intervals are with the seeds so far."""
    input:
        lambda wildcards: ancient(studies.batches(wildcards.study, wildcards.look)),
    output:
        f"{HALF_WIDTHS}/{{study}}/{{look}}",
    priority: AT_ONCE
    localrule: True
    message:
        "{wildcards.study}: measuring the intervals"
    shell:
        "{STEP} assess {wildcards.study:q} {output:q}"


def last_batches(wildcards):
    if look := studies.next_look(wildcards.study):
        # Snakemake calls this function again once the checkpoint has run.
        checkpoints.assess.get(study=wildcards.study, look=look)
    return ancient(studies.batches(wildcards.study))


rule archive:
    input:
        lambda wildcards: studies.stamp(wildcards.study, "archive"),
        last_batches,
    output:
        expand("results/{{study}}/{file}", file=archive_files(experiment=False)),
    priority: lambda wildcards: studies.runs_in(wildcards.study)
    localrule: True
    params:
        stamp=lambda wildcards: studies.stamp(wildcards.study, "archive"),
    message:
        "{wildcards.study}: writing the archive"
    shell:
        "{STEP} archive {wildcards.study:q}"
