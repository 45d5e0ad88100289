# Operators run on the edge servers.
kind: by_class
node_class: edge_server
