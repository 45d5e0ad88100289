# A vehicle wants the status of its own approach, until it has passed the light.
defaults: [light_subject, _self_]
filter: approach == 1 and place decreases
others:
  - content: {approach: {among: [2]}, place: location}
    consumers: [approach2-*]
    filter: approach == 2 and place decreases
