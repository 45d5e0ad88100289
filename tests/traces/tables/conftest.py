import pytest

from dcep.traces.base import ReadOptions
from dcep.traces.reading import read_trace


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or a data frame (as Parquet) from a file whose name tells nothing."""

    def read(content, **options):
        path = tmp_path / "trace.dat"
        if hasattr(content, "write_parquet"):
            content.write_parquet(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_trace(path, ReadOptions(**options))

    return read
