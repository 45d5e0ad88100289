"""From a config to one run's records. The only place that assembles the parts.

Each sort of run has a folder with its `config` and its `run`. The modules beside the folders are shared,
but for `sorts` and `run`, which choose among them, and `broker_chain`, an experiment on the simulator itself.
"""
