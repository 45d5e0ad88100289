# docs/validation.md gives the method. To rerun ns-3 too: dcep sweep fresh study=ns3_validation rerun_ns3=3
kind: ns3_validation
title: dcep's radios, OLSR and AODV against ns-3.37
folder: null  # of cases; null takes traces/ns3
cases: ["*"]  # shell patterns
seeds: 80  # with fewer than 72, a case that loses nothing cannot be shown to be within 5 points
rerun_ns3: 0  # runs of ns-3 per case, which needs g++ and libns3-dev; 0 reads the recorded ones
targets:
  loaded: ["load*"]  # cases near or past the channel's capacity
  few_deliveries: [sparse30]  # too few for a percentile of delay
  delivery: 5  # points
  delivery_loaded: 10
  mean_delivery: 2.5
  mean_source_delivery: 5
  delay_p90_percent: 25
  olsr_bytes_percent: 15
  families:  # each has these targets in place of the four above
    power: {title: OLSR by received power, cases: ["?_olsr_*"], mean_delivery: 2, routing_bytes_percent: 20}
    aodv: {title: AODV, cases: ["aodv_*", "?_aodv_*"], mean_delivery: 2, routing_bytes_percent: 20}
