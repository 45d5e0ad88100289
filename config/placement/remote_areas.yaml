# Subtrees in the partitions that they concern, and what concerns several on every ferry.
kind: remote_areas
