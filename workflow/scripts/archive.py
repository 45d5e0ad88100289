from pathlib import Path

from dcep.study.assemble import assemble

assemble(snakemake.params.plan, Path(snakemake.params.cache), Path(snakemake.params.folder))
