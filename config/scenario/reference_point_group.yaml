# Groups that keep together; speed is their centres'. Further keys: _area.yaml.
defaults: [_area, _self_]
kind: reference_point_group
group_size: 3
group_radius_m: 10
pause_s: 0
