# Snakemake finds this through the link `profiles` beside the Snakefile.

# Every file is written atomically, so a killed sweep needs no repair: the same command resumes it.
nolock: true
rerun-incomplete: true
keep-going: true
quiet: [reason, host]
# Stamps say what is out of date. The trigger `input` would fire as runs enter the cache.
rerun-triggers: [mtime, params]
# All jobs weigh the same, so there is nothing for a solver to find.
scheduler: greedy
