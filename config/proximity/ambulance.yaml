# The proximity goes with its producer. Further keys: warning.yaml.
defaults: [warning, _self_]
subject: ambulance
moving: true
