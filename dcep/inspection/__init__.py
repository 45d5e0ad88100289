"""What `dcep trace` says and draws about a trace."""
