# What the transports share; see docs/transport.md. Sizes, and the least time to a resend, are in `middleware`.
history_s: .inf  # for how long a source keeps its readings, for a subscription that comes late
failure_s: 30  # that a query with buffer_s=inf may stand still until it is placed anew; null waits for ever
