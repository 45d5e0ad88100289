# Store, carry and forward; see docs/carrying.md. OLSR runs beside it, and olsr.yaml has the radio's keys.
defaults: [olsr, _self_]
buffer_bytes: 5000000  # of messages, on each node
lifetime_s: 3600  # of a message; its origin sends it anew if no acknowledgement has come by then
drop: oldest  # which gives way in a full buffer; or first_stored, last_stored, most_forwarded
offer_delay_s: 0.05  # the mean wait before a new message is offered to neighbours other than its destination
