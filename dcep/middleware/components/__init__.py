"""The choices that a config makes for every node: a folder for each group, gathered in `parts`."""
