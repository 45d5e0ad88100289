"""From a config to one run's rows. Each application has a folder with its checks, driver and ground truth."""
