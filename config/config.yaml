# One run. Any key can be overridden or swept. A key that no file gives has the default of its field in the code.
defaults:
  - _self_
  - network: olsr
  - proximity: null  # events that are tied to places: see docs/proximity.md
  - scenario: lm_hd_rwp  # after those two, which some scenarios override
  - placement: heuristic
  - workload: rounds
  - query: hs_lc  # after the workload, which `generated` overrides
  - mobile_query: null  # the query's range follows its consumer: see docs/mobile_queries.md
  - application: null  # one of your own: see docs/own_application.md
  - adaptation: none  # when operators move, and how: see docs/adaptation.md
  - migration: freeze
  - transport: adaptive  # how messages get through: see docs/transport.md
  - cep: progress  # the other components of a node: see docs/components.md
  - splitting: operators
  - activation: largest_first
  - resource_manager: thresholds
  - data_store: volatile
  - dispatcher: first_copy
