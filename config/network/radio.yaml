# The radios of `olsr` with no routing, for proximity events: it only broadcasts.
kind: radio
