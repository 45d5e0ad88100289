# snakemake --cores 2 example, then open results/example/report.html
title: Two placements in a courtyard
overrides:
  - scenario=courtyard
  - query=hs_lc
  - placement=centralized,heuristic
  - scenario.speed=0.25,1
  - seed=range(1,6)

claims:
  - claim: The heuristic sends fewer messages than centralized processing
    sweep: sweep
    metric: overhead_messages
    statistic: ratio
    of: {placement: heuristic}
    against: {placement: centralized}
    direction: below
