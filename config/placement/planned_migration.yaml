# @package _global_
# Hosts and moves for a predicted future, after MigCEP; see docs/adaptation.md.
defaults:
  - override /adaptation: periodic

placement:
  kind: planned_migration
