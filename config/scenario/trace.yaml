# Replays movement or contacts from a file, or a folder of files; see docs/traces.md.
kind: trace
trace: null  # its path
