# The content filter and the proximity together.
defaults: [light_content, _self_]
radius_m: 40
