from pathlib import Path

from dcep.study.assemble import assemble_experiment, clear_study

measured = list(zip(snakemake.params.jobs, map(Path, snakemake.input.measured), strict=True))
clear_study(Path(snakemake.params.folder))
assemble_experiment(snakemake.params.experiment, measured, Path(snakemake.params.folder))
