# Subtrees in the partitions that they concern, and what concerns several on every ferry.
kind: remote_areas
areas: null  # the streams of each remote partition, as [[B],[C,D]]; null is the scenario's
ferries: null  # their labels, as [7,8]; null is the scenario's
without_ferries: fail  # or sink, which then takes their operators
