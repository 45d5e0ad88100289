# Each group runs on the roadside unit nearest to its place.
kind: by_class
node_class: roadside_unit
