from pathlib import Path

from dcep.files import write_text

write_text(Path(snakemake.output[0]), snakemake.params.study + "\n")
