# Replays movement or contacts from a file, or a folder of files; see docs/traces.md.
defaults: [_phases, _reading, _self_]
kind: trace
trace: null  # its path
