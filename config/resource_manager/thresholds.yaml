# Scarce past a share of the memory, or below a share of the battery.
kind: thresholds
