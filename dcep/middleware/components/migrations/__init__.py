"""How an operator's state gets to its new host. Each is one module here and one file in config/migration."""
