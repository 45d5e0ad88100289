# Ad hoc radios under AODV, frame by frame: routes are found on demand. The range is scenario.range_m.
kind: aodv
