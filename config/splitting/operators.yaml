# Each operator is placed on its own.
kind: operators
