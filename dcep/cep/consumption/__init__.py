"""Whether a matched event may be matched again. Each module is a `policies.Consumption`."""
