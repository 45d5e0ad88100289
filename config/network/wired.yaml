# Point-to-point cables between the scenario's nodes, whatever their positions.
kind: wired
