# @package _global_
# The next range is predicted, and prepared. Further keys: reactive.yaml.
defaults: [reactive, _self_]

mobile_query: {proactive: true}
