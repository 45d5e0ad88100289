"""The activation and deactivation component: which operator gives way when resources are scarce."""
