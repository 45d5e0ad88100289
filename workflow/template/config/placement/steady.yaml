# placement=steady: the policy in steady.py, and its settings.
kind: steady
min_age_s: 10  # for which the sink must have heard a neighbour
max_loss: 0.2  # of that neighbour's recent beacons
