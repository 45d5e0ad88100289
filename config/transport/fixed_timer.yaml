# The papers' model: each message is acknowledged, and resent every middleware.resend_s.
kind: fixed_timer
