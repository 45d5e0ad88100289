rule claims:
    """The study's description first joins the archive, which is all that the analysis reads."""
    input:
        rules.archive.output,
        lambda wildcards: studies.stamp(wildcards.study, "analysis"),
    output:
        "results/{study}/study.json",
        "results/{study}/claims.csv",
        "results/{study}/sensitivity.csv",
    params:
        folder="results/{study}",
        study=lambda wildcards, input: studies.study(wildcards.study),
    message:
        "{wildcards.study}: judging the claims"
    script:
        "../scripts/claims.py"


rule figures:
    input:
        rules.claims.output,
    output:
        directory("results/{study}/figures"),
    params:
        folder="results/{study}",
    message:
        "{wildcards.study}: drawing the figures"
    script:
        "../scripts/figures.py"


rule report:
    input:
        rules.claims.output,
        rules.figures.output,
    output:
        "results/{study}/report.html",
    params:
        folder="results/{study}",
    message:
        "{wildcards.study}: writing {output}"
    script:
        "../scripts/report.py"
