"""What a page needs to carry its data and scripts, and to run nothing else."""

import base64
import gzip
import hashlib
import json
from typing import Any


def packed(data: Any) -> str:
    """Base 64 has no character that means anything in HTML, whatever the labels hold."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def allowed(source: str) -> str:
    """As a Content-Security-Policy names it: nothing else is then run or applied."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
