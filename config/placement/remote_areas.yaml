# Subtrees in the partitions that they concern, and what concerns several on every ferry.
kind: remote_areas
areas: null  # the streams of each remote partition, as [[B],[C,D]]; null is the scenario's
ferries: null  # their labels, as [7,8]; null is the scenario's
without_ferries: sink  # which then takes their operators; or fail
retries: true  # whether an unlisted source counts as remote only after middleware.placement_patience_s
