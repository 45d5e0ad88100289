# 1, 2, 5.5 or 11 Mb/s; data at 11 and broadcasts at 1 unless given. A run without a phy has this one.
kind: 80211b
