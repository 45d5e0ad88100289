rule claims:
    """The study's description first joins the archive, which is all that the analysis reads."""
    input:
        rules.archive.output,
        lambda wildcards: studies.stamp(wildcards.study, "analysis"),
    output:
        "results/{study}/study.json",
        "results/{study}/claims.csv",
        "results/{study}/sensitivity.csv",
    localrule: True
    params:
        stamp=lambda wildcards: studies.stamp(wildcards.study, "analysis"),
    message:
        "{wildcards.study}: judging the claims"
    shell:
        "{STEP} claims {wildcards.study:q}"


rule losses:
    input:
        rules.claims.output,
    output:
        "results/{study}/losses.csv",
    localrule: True
    message:
        "{wildcards.study}: explaining the missed events"
    shell:
        "{STEP} losses {wildcards.study:q}"


rule figures:
    input:
        rules.claims.output,
        rules.losses.output,
    output:
        directory("results/{study}/figures"),
    localrule: True
    message:
        "{wildcards.study}: drawing the figures"
    shell:
        "{STEP} figures {wildcards.study:q}"


rule report:
    input:
        rules.claims.output,
        rules.figures.output,
    output:
        "results/{study}/report.html",
    localrule: True
    message:
        "{wildcards.study}: writing {output}"
    shell:
        "{STEP} report {wildcards.study:q}"
