from pathlib import Path

from dcep.analysis.claims import write_claims
from dcep.analysis.results import Results
from dcep.study.assemble import describe

describe(snakemake.params.study, Path(snakemake.params.folder))
write_claims(Results(snakemake.params.folder))
