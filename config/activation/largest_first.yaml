# The operator that holds the most events gives way.
kind: largest_first
