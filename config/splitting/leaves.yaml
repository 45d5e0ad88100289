# Each leaf is placed on its own, and all other operators go with the root.
kind: leaves
