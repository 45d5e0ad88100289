# Teams in and between the zones of a rescue site.
defaults: [_area, _self_]
kind: disaster_area
zones:
  command: {at: [5, 15], size: [25, 30]}
  treatment: {at: [35, 10], size: [25, 40]}
  incident: {at: [68, 8], size: [28, 44]}
teams:  # each visits a random point of its zones in turn; the mobile nodes are divided by share
  staff: {zones: [command], share: 1, pause_s: 60}
  medics: {zones: [treatment], share: 2, pause_s: 30}
  searchers: {zones: [incident], share: 2, pause_s: 10}
  bearers: {zones: [incident, treatment], share: 3, pause_s: 20}
  runners: {zones: [treatment, command], share: 1, pause_s: 10}
