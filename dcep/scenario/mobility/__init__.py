"""Scenarios: how nodes move, and which are the sink and the sources.

A new one is a `class X(Scenario, kind="x")` in any module here, and a file in config/scenario.
"""
