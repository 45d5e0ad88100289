# docs/studies/scalability.md gives the assumptions and explains the verdicts.
kind: scalability
title: What CEP adds to the time of a simulation
paper: >-
  Fabrice Starks, Thomas Plagemann and Stein Kristiansen, "DCEP-Sim: An Open Simulation Framework for
  Distributed CEP", DEBS 2017, section 5

sweeps:
  brokers:
    {title: Brokers, network: wired, brokers: [500, 1000, 2000, 3000, 4000], events: 500, operators: 1, repeats: 4}
  events:
    {title: Events, network: wired, brokers: 1, events: [2000, 4000, 6000, 8000, 10000, 12000], operators: 1, repeats: 5}
  operators:
    {title: Operators on one broker, network: wired, brokers: 1, events: 10000, operators: [10, 20, 30, 40, 50], repeats: 5}
  wired:
    {title: A short wired chain, network: wired, brokers: [10, 20, 30, 40, 50], events: 500, operators: 1, repeats: 5}
  wireless:
    {title: The same chain by radio, network: olsr, brokers: [10, 20, 30, 40, 50], events: 500, operators: 1, repeats: 5}

# An exponent is the slope of log time over log size. Its tolerance allows 15 % more or less time per
# broker over a fourfold length. A published range stands as its middle, with the default of 10 points.
claims:
  - {claim: Time with CEP is linear in the brokers, section: "5.2", sweep: brokers, quantity: exponent, published: 1, tolerance: 0.1}
  - {claim: So is the time of plain forwarding, section: "5.2", sweep: brokers, quantity: forwarding_exponent, published: 1, tolerance: 0.1}
  - {claim: CEP adds 20 % on long chains, section: "5.2", sweep: brokers, quantity: added_percent, published: 20, direction: above}
  - {claim: CEP adds 2 to 7 % with one broker, section: "5.3", sweep: events, quantity: added_percent, published: 4.5, direction: above}
  - {claim: Ten more operators add 15 %, section: "5.4", sweep: operators, quantity: added_percent_per_ten, published: 15, direction: above}
  - {claim: The time per operator falls with their number, section: "5.4", sweep: operators, quantity: exponent, direction: below, neutral: 1}
  - {claim: CEP adds 26 to 43 % on cables, section: "5.5", sweep: wired, quantity: added_percent, published: 34.5, direction: above}
  - {claim: CEP adds 0.6 to 3 % by radio, section: "5.5", sweep: wireless, quantity: added_percent, published: 1.8, direction: above}
  - {claim: CEP adds a smaller share by radio than on cables, section: "5.5", sweep: wireless, against: wired, quantity: added_percent, direction: below}
  - {claim: Radio takes longer to simulate than cables, section: "5.5", sweep: wireless, against: wired, quantity: cpu_s, direction: above}
