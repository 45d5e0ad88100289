# The sink places each operator where its routes to the children part.
kind: topology_tree
