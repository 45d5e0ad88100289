payload_bytes: 0  # that a reading adds to middleware.event_bytes; or by stream, as {A:1000}
radius_m: 20  # of the disc around its source that a reading is about, for <>
