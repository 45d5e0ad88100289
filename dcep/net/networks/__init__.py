"""The kinds of `network=`: their settings, and how each is put together. They know nothing of CEP."""
