"""The resource manager: when a node calls its memory or its battery scarce."""
