from pathlib import Path

from dcep.files import atomic

with atomic(Path(snakemake.output[0])) as folder:
    snakemake.params.experiment.measure(snakemake.params.job, folder, Path(snakemake.params.tools))
