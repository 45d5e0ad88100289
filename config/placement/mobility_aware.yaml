# Our own: it sends as little as it can, in any mobility class; see docs/mobility_aware.md.
kind: mobility_aware
