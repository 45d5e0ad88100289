"""Placement policies and adaptation triggers: decisions only.

A new policy is a `class X(Policy, kind="x")` in any module here, and a file in config/placement.
"""
