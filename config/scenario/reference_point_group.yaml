# Groups that keep together; speed is their centres'.
defaults: [_area, _self_]
kind: reference_point_group
