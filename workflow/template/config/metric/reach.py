"""A metric for application=gossip, from the rows that it logs. It is null in other runs."""

import polars as pl

from dcep import Metric


class Reach(Metric):
    """The share of the other nodes that a rumour reached, on average."""

    label = "Reach of a rumour"
    lower, upper = 0, 1

    def rows(self, tables):
        return tables("records").join(tables("nodes").select(others=pl.len() - 1), how="cross")

    def value(self):
        name = pl.col("name")
        heard = pl.struct("node", "fields").filter(name == "heard").n_unique()  # once, even after a crash
        return heard / ((name == "invented").sum() * pl.col("others").first())
