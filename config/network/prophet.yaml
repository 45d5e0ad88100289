# Store, carry and forward: copies go to nodes that are likelier to reach the destination.
kind: prophet
