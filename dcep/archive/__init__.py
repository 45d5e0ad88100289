"""The Parquet archive: schemas, digests, writing and reading."""
