# @package _global_
# Copies of an operator on the producers of its most frequent input, after Akili et al.; see docs/producers.md.
placement:
  kind: multi_sink

queries:
  share: true
