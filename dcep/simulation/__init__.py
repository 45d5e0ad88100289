"""From a config to one run's records. The only place that assembles the parts."""
