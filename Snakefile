# snakemake --cores N [STUDY ...]                       a paper's study, or `papers` for all of them
# snakemake --cores N --config name=NAME overrides='...'  a sweep of your own


include: "workflow/rules/targets.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/named.smk"


rule all:
    default_target: True
    input:
        lambda wildcards: studies.default_targets("distributed_placement"),
    message:
        "all done"
