"""What a page needs to carry its data and scripts, and to run nothing else."""

import base64
import gzip
import hashlib
import json
from typing import Any

from jinja2 import BaseLoader, Environment, StrictUndefined

NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'"  # of a Content-Security-Policy


def environment(files: BaseLoader) -> Environment:
    return Environment(
        loader=files, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def text_in(files: BaseLoader, name: str) -> str:
    """As it is, and not as a template."""
    return files.get_source(Environment(), name)[0]


def packed(data: Any) -> str:
    """Base 64 has no character that means anything in HTML, whatever the labels hold."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def allowed(source: str) -> str:
    """As a Content-Security-Policy names it: nothing else is then run or applied."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
