from pathlib import Path

from dcep.study.cache import cached_run

for run in snakemake.params.runs:
    cached_run(Path(snakemake.params.cache), run)
