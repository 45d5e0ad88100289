from dcep.analysis.report import write_report
from dcep.analysis.results import Results

write_report(Results(snakemake.params.folder))
