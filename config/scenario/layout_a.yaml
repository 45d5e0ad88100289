# @package _global_
# A car that has broken down on a two-way road.
defaults:
  - _layout@scenario
  - override /network: radio
  - override /proximity: warning

scenario: {form: road}
