# For vehicles, in 10 MHz: 3, 4.5, 6, 9, 12, 18, 24 or 27 Mb/s; data at 6 and broadcasts at 3 unless given.
kind: 80211p
