COMPILED = f"{CACHE}/jobs/.compiled-{simulator_key()}"


rule measure:
    """A job is named by the digest of its description and the code."""
    input:
        ancient(COMPILED),
    output:
        directory(CACHE + "/measurements/{experiment}/{job}"),
    params:
        tools=CACHE + "/tools",
        experiment=lambda wildcards, input: studies.experiment(wildcards.experiment),
        job=lambda wildcards, input: studies.jobs(wildcards.experiment)[wildcards.job],
    message:
        "{wildcards.experiment}: measuring {params.job[label]}"
    script:
        "../scripts/measure.py"


rule compile_kernel:
    output:
        touch(COMPILED),
    message:
        "compiling"
    script:
        "../scripts/compile.py"


rule collect:
    input:
        lambda wildcards: studies.stamp(wildcards.experiment, "archive"),
        measured=lambda wildcards: expand(
            rules.measure.output, job=studies.jobs(wildcards.experiment), **wildcards
        ),
    output:
        expand("results/{{experiment}}/{file}", file=archive_files(experiment=True)),
    params:
        folder="results/{experiment}",
        experiment=lambda wildcards, input: studies.experiment(wildcards.experiment),
        jobs=lambda wildcards, input: list(studies.jobs(wildcards.experiment).values()),
    message:
        "{wildcards.experiment}: writing the archive"
    script:
        "../scripts/collect.py"


rule review:
    input:
        rules.collect.output,
        lambda wildcards: studies.stamp(wildcards.experiment, "analysis"),
    output:
        "results/{experiment}/report.html",
        "results/{experiment}/study.json",
        "results/{experiment}/claims.csv",
        directory("results/{experiment}/figures"),
    params:
        folder="results/{experiment}",
        experiment=lambda wildcards, input: studies.experiment(wildcards.experiment),
    message:
        "{wildcards.experiment}: writing {output[0]}"
    script:
        "../scripts/review.py"
