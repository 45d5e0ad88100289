# 802.11b radios under OLSR, frame by frame. The range is scenario.range_m.
kind: olsr
