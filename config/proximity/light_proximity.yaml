# The light's events matter only within braking distance, and two more events before it.
defaults: [light_subject, _self_]
radius_m: 40
