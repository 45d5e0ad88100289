# The papers' model: each message is acknowledged, and resent every middleware.resend_s. Keys as in _common.yaml.
kind: fixed_timer
history_s: 0
failure_s: null
