"""The CEP component, `cep` in a config: how an operator orders its inputs, and matches them."""
