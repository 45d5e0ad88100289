rule analyse:
    """The study's description first joins the archive, which is all that the analysis reads."""
    input:
        rules.archive.output,
        lambda wildcards: studies.stamp(wildcards.study, "analysis"),
    output:
        "results/{study}/report.html",
        "results/{study}/study.json",
        "results/{study}/claims.csv",
        "results/{study}/sensitivity.csv",
        "results/{study}/losses.csv",
        directory("results/{study}/figures"),
    priority: lambda wildcards: studies.runs_in(wildcards.study)
    localrule: True
    threads: lambda wildcards: studies.cores_for_each()
    params:
        stamp=lambda wildcards: studies.stamp(wildcards.study, "analysis"),
    message:
        "{wildcards.study}: writing the report"
    shell:
        "{STEP} analyse {wildcards.study:q} {threads}"
