from dcep.analysis.claims import write_claims
from dcep.analysis.results import Results

write_claims(Results(snakemake.params.folder))
