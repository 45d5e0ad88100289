# @package _global_
# A traffic light, and cars on the lanes of its crossing.
defaults:
  - _layout@scenario
  - override /network: radio
  - override /proximity: warning

scenario: {form: crossing}
