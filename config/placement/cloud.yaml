# Operators run in the cloud.
kind: by_class
node_class: cloud
