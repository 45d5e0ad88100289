import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_traces():
    """Other people's files, which the project may not hold."""
    folder = os.environ.get("DCEP_PUBLIC_TRACES")
    if not folder:
        pytest.skip("DCEP_PUBLIC_TRACES does not name a folder of public traces")
    return Path(folder).resolve()
