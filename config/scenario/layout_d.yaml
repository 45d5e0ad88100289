# @package _global_
# Players anywhere in a game's space.
defaults:
  - _layout@scenario
  - override /network: radio
  - override /proximity: warning

scenario: {form: uniform}
