"""Queries whose range of interest follows their consumer."""
