# The whole query goes where its root does.
kind: whole
