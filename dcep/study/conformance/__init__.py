"""The conformance test for placement policies."""
