# Operators stay where they were first placed.
kind: none
