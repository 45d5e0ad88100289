# For telemetry: a vehicle's mean speed on a segment is under 2 m/s over 10 s. No filter helps, as the mean needs every reading.
text: avg(V.speed, 10s) < 2 group by producer, segment
