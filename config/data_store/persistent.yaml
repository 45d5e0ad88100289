# A node restarts as it was when it crashed.
kind: persistent
capacity_events: null  # the most that wait for inactive or missing operators; null is no bound
