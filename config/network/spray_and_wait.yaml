# Store, carry and forward: a fixed number of copies, which then wait to meet the destination.
kind: spray_and_wait
