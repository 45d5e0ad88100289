# For telemetry: a vehicle brakes hard, and within 3.5 s another on the same segment does.
# Each vehicle says so once in that time, however often it reads.
text: >-
  (count(V[acceleration <= -4], 3.5s) >= 1 group by producer) as a
  -> (count(V[acceleration <= -4], 3.5s) >= 1 group by producer) as b
  where a.producer != b.producer within 3.5s group by segment
