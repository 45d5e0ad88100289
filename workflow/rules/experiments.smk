from dcep.kernel import PARTS


rule measure:
    """A job is named by the digest of its description and the code."""
    input:
        ancient(expand(rules.compile.output, part=PARTS)),
    output:
        directory(CURRENT + "/measurements/{name}/{job}"),
    priority: EARLY
    message:
        "{wildcards.name}: measuring"
    shell:
        "{STEP} measure {wildcards.name:q} {output:q}"


rule collect:
    input:
        lambda wildcards: studies.stamp(wildcards.experiment, "archive"),
        measured=lambda wildcards: expand(
            rules.measure.output, name=wildcards.experiment, job=studies.measurements(wildcards.experiment)
        ),
    output:
        expand("results/{{experiment}}/{file}", file=archive_files(experiment=True)),
    localrule: True
    params:
        stamp=lambda wildcards: studies.stamp(wildcards.experiment, "archive"),
    message:
        "{wildcards.experiment}: writing the archive"
    shell:
        "{STEP} collect {wildcards.experiment:q} {input.measured:q}"


rule review:
    input:
        rules.collect.output,
        lambda wildcards: studies.stamp(wildcards.experiment, "analysis"),
    output:
        "results/{experiment}/report.html",
        "results/{experiment}/study.json",
        "results/{experiment}/claims.csv",
        directory("results/{experiment}/figures"),
    localrule: True
    params:
        stamp=lambda wildcards: studies.stamp(wildcards.experiment, "analysis"),
    message:
        "{wildcards.experiment}: writing the report"
    shell:
        "{STEP} review {wildcards.experiment:q}"
