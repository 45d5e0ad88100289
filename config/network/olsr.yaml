# 802.11 radios under OLSR, frame by frame. The range is scenario.range_m.
kind: olsr
