# For telemetry: two vehicles on a segment, within 30 s, are crawling 90 to 120 s after they entered it.
# Each vehicle says so once, however often it reads.
text: >-
  (count(V[speed < 2 and dwell_s >= 90 and dwell_s < 120], 30s) >= 1 group by producer) as a
  -> (count(V[speed < 2 and dwell_s >= 90 and dwell_s < 120], 30s) >= 1 group by producer) as b
  where a.producer != b.producer within 30s group by segment
