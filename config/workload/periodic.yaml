# Every source reads once a period.
defaults: [_sensors, _self_]
kind: periodic
