# Low mobility, high density: rescue workers on foot, by random waypoint.
defaults: [_area, _self_]
kind: random_waypoint
