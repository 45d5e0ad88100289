# Scarce past a share of the memory, or below a share of the battery.
kind: thresholds
memory_above: 0.9
battery_below: 0.1
