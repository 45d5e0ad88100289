from pathlib import Path

from dcep.study.assemble import assemble_experiment

measured = list(zip(snakemake.params.jobs, map(Path, snakemake.input), strict=True))
assemble_experiment(snakemake.params.experiment, measured, Path(snakemake.params.folder))
