# A crash loses every event on the node; its subscriptions remain.
kind: volatile
capacity_events: null  # the most that wait for inactive or missing operators; null is no bound
