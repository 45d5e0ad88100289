# @package _global_
# An ambulance among cars that have stopped.
defaults:
  - _layout@scenario
  - override /network: radio
  - override /proximity: ambulance

scenario: {form: road, movers: producer}
