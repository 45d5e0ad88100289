# Nothing is deactivated: an event that finds the memory full is lost.
kind: always_on
