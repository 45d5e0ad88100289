# Every operator on the sink.
kind: centralized
subscribe: false  # true charges a subscription per source; false deploys the sources already sending
