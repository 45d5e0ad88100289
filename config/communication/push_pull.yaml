# A frequent stream waits at its source until a rare event asks for it; see docs/communication.md.
kind: push_pull
