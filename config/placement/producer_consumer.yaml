# Leaves on their sources, and every other operator on the sink.
kind: producer_consumer
