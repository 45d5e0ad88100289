# Snakemake finds this through the link `profiles` beside the Snakefile.

# Every file is written atomically, so a killed sweep needs no repair: the same command resumes it.
nolock: true
rerun-incomplete: true
keep-going: true
quiet: [reason, host]
