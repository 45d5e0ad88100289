from dcep.analysis.gallery import write_figures
from dcep.analysis.results import Results

write_figures(Results(snakemake.params.folder))
