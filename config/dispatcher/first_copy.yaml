# An operator gets each event once, from whichever replica of its input is first.
kind: first_copy
