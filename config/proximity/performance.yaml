# For timing: a parameter of each type, and a filter on each that every event passes.
defaults: [warning, _self_]
subject: performance
duration_s: 2
period_s: 0.01
content: {count: {among: [1500]}, raised: time, text: {among: [Some Text]}}
filter: count > 0 and raised > 0 and place within 200 and text == "Some Text" and value >= 0
timed: true
