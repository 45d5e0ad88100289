# Low mobility, high density: rescue workers on foot, by random waypoint. Further keys: _area.yaml.
defaults: [_area, _self_]
kind: random_waypoint
pause_s: 0
steady_state: false  # true starts nodes as they are spread in the long run, not uniformly
