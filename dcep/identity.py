"""Short names for things, derived from what they are."""

import hashlib
import json
from typing import Any


def identifier(plain: Any) -> str:
    """Of data that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]
