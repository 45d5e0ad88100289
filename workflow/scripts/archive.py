from pathlib import Path

from dcep.study.assemble import assemble, clear_study

clear_study(Path(snakemake.params.folder))
assemble(snakemake.params.plan, Path(snakemake.params.cache), Path(snakemake.params.folder))
