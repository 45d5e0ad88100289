# Every operator on the sink.
kind: centralized
subscribe: true  # a subscription per source; false deploys the sources already sending
