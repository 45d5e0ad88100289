# What a file may leave open. With null, the reader decides, or stops and names the key.
format: null
columns: null  # a table's columns by role, as {node:bus,time:seen}, or by position from 1
missing: null  # what stands for no value, as [-9999] or by column {T:[-200]}; [] says that nothing does
coordinates: null  # metres or degrees
dimensions: null  # 2 or 3
day_first: null  # whether 01/02/2026 is in February
decimal: null  # point or comma
time_unit: null  # s, ms, us, ns, min or h
period_s: null  # between readings that have no times; of a sampled contact
max_gap_s: null  # a node is absent across a longer gap; inf bridges all, and null judges by the node's own rate
always_present: null  # whether nodes rest before their first sample and after their last
