# 6, 9, 12, 18, 24, 36, 48 or 54 Mb/s; data and broadcasts at 6 unless given.
kind: 80211a
