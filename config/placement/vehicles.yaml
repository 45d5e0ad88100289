# What is grouped by producer runs on each vehicle, and the rest on the sink.
kind: by_class
on_producers: true
