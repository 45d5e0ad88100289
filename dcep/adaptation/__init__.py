"""When operators move: decisions only. Each is one module here and one file in config/adaptation."""
