# @package _global_
# The sink estimates the mobility class, and switches placement and routing; see docs/adaptation.md.
defaults:
  - override /network: epidemic

placement:
  kind: automatic
  classes:  # `carry: false` routes by OLSR, as does any class on a network that cannot carry
    lm_hd: {placement: {kind: topology_tree}, carry: false}
    lm_ld: {placement: {kind: remote_areas, retries: false}, carry: true}
    hm_ld: {placement: {kind: remote_areas, retries: false}, carry: true}
    hm_hd: {placement: {kind: one_hop_neighbors}, carry: true}
  window_s: 120  # over which a node's observations count
  report_s: 30  # between a source's reports to the sink
  connected_share: 0.6  # of the window in which the sink has routes to all sources
  brief_contact_s: 60  # movement is fast if contacts are shorter, on average
  crowd: 6  # different neighbours in a window that make a network dense, though it is not connected
  margin: 0.25  # hysteresis: each threshold must be passed by this fraction
  hold_s: 20  # and a new class must hold for this long
  replay_s: .inf  # the most that sources replay, to rebuild the state of a new placement
  drain_s: 600  # after a switch, until the old operators are removed
