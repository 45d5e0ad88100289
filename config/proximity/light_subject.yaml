# A day of a traffic light's status, for scenario=crossing, with no filter but the subject.
# Further keys: warning.yaml.
defaults: [warning, _self_]
duration_s: 86400
period_s: 1.02402  # 84,373 events for each approach
subject: traffic_light
content: {value: null, approach: {among: [1]}, place: location}
radius_m: 200  # the radio's range
discovery_range_m: 200
location: {period_s: 1}
consumers: [approach1-*]
others:
  - {content: {approach: {among: [2]}, place: location}, consumers: [approach2-*]}
