# What the random workloads share. Values are uniform, whatever the queries' filters.
defaults: [_readings, _self_]
duration_s: 600
period_s: 1.0  # between a source's readings, on average
period_s_by_stream: {}  # in its place, as {A:0.1}
low: 0  # of the attribute `value`
high: 100
attributes: {}  # further ones, as {id:{among:[1,2,3]},humidity:{low:20,high:80}}
stratified: true  # a source's values cover their range evenly, in random order; false draws each anew
