"""How evenly the nodes share the sending: 1 if all send alike, and 1/n if one of n nodes sends everything."""

import polars as pl

from dcep import Metric


class Fairness(Metric):
    """Jain's index of the bytes that each node put on the air."""

    label = "Fairness of sending (Jain)"
    table = "air"  # has a row for every node, a silent one too, at any log.level
    lower, upper = 0, 1

    def value(self):
        sent = pl.col("bytes").cast(pl.Float64)  # squares of integers may overflow
        return sent.sum() ** 2 / (pl.len() * (sent**2).sum())  # if nobody sent, 0 / 0 becomes null
