from pathlib import Path

snakemake.params.experiment.review(Path(snakemake.params.folder))
