# Operators travel hop by hop towards their sources, and stay where their children part.
kind: heuristic
