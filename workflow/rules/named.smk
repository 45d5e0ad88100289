# A target for each study. One that has a rule's name runs only as `study=NAME` in a sweep.
for study in studies.named:
    if study != "all" and not workflow.is_rule(study):

        rule:
            name:
                study
            input:
                lambda wildcards, study=study: studies.targets(study),
            message:
                f"{study}: done"
