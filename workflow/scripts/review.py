from pathlib import Path

from dcep.study.assemble import describe

describe(snakemake.params.experiment, Path(snakemake.params.folder))
snakemake.params.experiment.review(Path(snakemake.params.folder))
