"""Queries whose range of interest follows their consumer. docs/mobile_queries.md describes the model."""
