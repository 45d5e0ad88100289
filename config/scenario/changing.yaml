# @package _global_
# lm_hd_rwp, whose class changes while the sources read.
defaults:
  - _area@scenario
  - override /network: epidemic

scenario:
  kind: stages
  stages:  # from the first reading; `pace` multiplies speed, and `present` is a share of the mobile nodes
    - {for_s: 600, pace: 1, present: 1}  # lm_hd
    - {for_s: 600, pace: 8, present: 0.13}  # hm_ld: three runners are left
    - {for_s: 600, pace: 8, present: 1}  # hm_hd
    - {for_s: 600, pace: 1, present: 1}  # lm_hd, for the rest of the run
