"""Delimited text and Parquet, as people write them: `loading.load` gives a `Table`, and the rest reads it."""
