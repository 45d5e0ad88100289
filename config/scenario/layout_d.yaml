# @package _global_
# Players anywhere in a game's space. Further keys: _layout.yaml.
defaults:
  - _layout@scenario
  - override /network: radio
  - override /proximity: warning

scenario: {form: uniform}
