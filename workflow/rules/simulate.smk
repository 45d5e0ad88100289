from dcep.study.workflow import archive_files

JOBS = CACHE + "/jobs/{study}"


rule compile:
    """Fills Numba's cache with a first run, so that the batches do not all compile at once."""
    output:
        touch(f"{JOBS}/compiled-{simulator_key()}"),
    params:
        cache=CACHE,
        # Snakemake does not track a parameter that takes `input`.
        runs=lambda wildcards, input: studies.first_runs(wildcards.study),
    message:
        "{wildcards.study}: compiling"
    script:
        "../scripts/simulate.py"


rule simulate:
    """A batch is named by the digest of its runs and the simulator. They go into the run cache."""
    input:
        ancient(rules.compile.output),
    output:
        touch(JOBS + "/batch-{batch}"),
    params:
        cache=CACHE,
        runs=lambda wildcards, input: studies.batches(wildcards.study)[wildcards.batch],
        size=lambda wildcards: len(studies.batches(wildcards.study)[wildcards.batch]),
    message:
        "{wildcards.study}: simulating {params.size} runs"
    script:
        "../scripts/simulate.py"


rule archive:
    input:
        lambda wildcards: expand(rules.simulate.output, batch=studies.batches(wildcards.study), **wildcards),
        lambda wildcards: studies.stamp(wildcards.study, "archive"),
    output:
        expand("results/{{study}}/{file}", file=archive_files(experiment=False)),
    params:
        cache=CACHE,
        folder="results/{study}",
        plan=lambda wildcards, input: studies.plan(wildcards.study),
    message:
        "{wildcards.study}: writing the archive"
    script:
        "../scripts/archive.py"
