# @package _global_
# Searchers, each in an equal part of an area.
defaults:
  - _layout@scenario
  - override /network: radio
  - override /proximity: warning

scenario: {form: grid}
