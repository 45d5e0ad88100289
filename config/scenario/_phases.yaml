warmup_s: 30  # routing alone
subscription_s: 60  # from the subscription to the first reading
drain_s: 600  # the longest that a run goes on after its readings
