# For the random workloads. The code has the defaults; a project's file of this name changes them.
defaults: [_readings, _self_]
