"""What `dcep trace` and `dcep query` say and draw about a trace or a query."""
