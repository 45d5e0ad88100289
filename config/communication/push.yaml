# Every event is sent as soon as it is made.
kind: push
