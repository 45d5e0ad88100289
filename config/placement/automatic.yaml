# @package _global_
# The sink estimates the mobility class, and switches placement and routing; see docs/adaptation.md.
defaults:
  - override /network: epidemic

placement:
  kind: automatic
  classes:
    lm_hd: {placement: {kind: endpoints}, carry: false}
    lm_ld: {placement: {kind: remote_areas, retries: false, ferries: []}, carry: true}
    hm_ld: {placement: {kind: remote_areas, retries: false, ferries: []}, carry: true}
    hm_hd: {placement: {kind: endpoints}, carry: false}
