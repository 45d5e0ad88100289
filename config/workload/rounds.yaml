# Each round completes each query once.
kind: rounds
