# Every operator on the sink.
kind: centralized
