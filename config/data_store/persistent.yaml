# A node restarts as it was when it crashed.
kind: persistent
