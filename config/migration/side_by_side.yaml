# A moving operator runs on until a copy of it does.
kind: side_by_side
