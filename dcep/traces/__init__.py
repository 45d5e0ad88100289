"""Where nodes are and what sensors read: mobility models, trace readers, links and workloads."""
