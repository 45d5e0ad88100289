from dcep.study.workflow import Studies

studies = Studies(config)
REPORT = "results/{study}/report.html"


wildcard_constraints:
    study=studies.pattern(experiments=False),
    experiment=studies.pattern(experiments=True),


rule papers:
    input:
        expand(REPORT, study=studies.shipped),


for study in studies.shipped:

    rule:
        name:
            study
        input:
            expand(REPORT, study=study),
