# @package _global_
# automatic, with the algorithm that Kamisiński, Goebel and Plagemann advise for each class. It is quick but costly.
defaults:
  - override /network: epidemic

placement:
  kind: automatic
  classes:
    lm_hd: {placement: {kind: topology_tree}, carry: false}
    lm_ld: {placement: {kind: remote_areas, retries: false}, carry: true}
    hm_ld: {placement: {kind: remote_areas, retries: false}, carry: true}
    hm_hd: {placement: {kind: one_hop_neighbors}, carry: true}
  patience_s: 0
  report_s: 30
  crowd: 6
  routes_first: false
  idle_greetings: true
