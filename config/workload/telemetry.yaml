# Vehicles report their speed, acceleration, heading and road segment; see docs/models.md#telemetry.
defaults: [_readings, _self_]
kind: telemetry
