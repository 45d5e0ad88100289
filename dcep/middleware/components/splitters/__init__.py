"""The splitting component: which operators of a query are placed as one. None changes its meaning."""
