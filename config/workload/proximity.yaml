# A stream is the proximity events that its source is delivered; see docs/proximity.md.
defaults: [_readings, _self_]
kind: proximity
