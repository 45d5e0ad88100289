# For mobile queries, in which every sensor reads every stream.
defaults: [poisson, _self_]
duration_s: 180
period_s: 10
