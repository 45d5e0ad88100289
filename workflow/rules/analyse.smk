from dcep.study.provenance import source_digest


rule describe:
    """The study's own description joins the archive, which is all that the analysis reads."""
    output:
        "results/{study}/study.json",
    params:
        study=lambda wildcards: studies.study(wildcards.study).model_dump_json(indent=1),
    message:
        "{wildcards.study}: recording the study's description"
    script:
        "../scripts/describe.py"


rule claims:
    input:
        rules.archive.output,
        rules.describe.output,
    output:
        "results/{study}/claims.csv",
        "results/{study}/sensitivity.csv",
    params:
        folder="results/{study}",
        code=source_digest("analysis"),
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
        REPORT,
    params:
        folder="results/{study}",
    message:
        "{wildcards.study}: writing {output}"
    script:
        "../scripts/report.py"
