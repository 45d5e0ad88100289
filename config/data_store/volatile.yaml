# A crash loses every event on the node; its subscriptions remain.
kind: volatile
