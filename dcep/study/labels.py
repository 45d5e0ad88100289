"""Keeps node labels in overrides as they are written: Hydra would read 1_0 as 10, and 1.10 as 1.1."""

import re
from typing import Any

# The overrides in which any value may be a label. In others, only a `sink` and the keys of mappings are.
_OF_LABELS = re.compile(
    r"(scenario|query)\.sink=|scenario\.(sources[.=]|nodes=\[)|workload\.(streams|nodes)|placement\.ferries"
    r"|faults\.scripted|constraints\.pinned|proximity\.(producers|consumers)"
    r"|mobile_query\.(sensors|brokers|consumers=\[)"
)
_MISREAD = r"(?:[+-]?[0-9]*[._e][0-9._e+-]+|true|false|inf|nan)"
_WORDS = re.compile(
    r"""(?P<quoted>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
    rf"|(?P<opening>[{{,]\s*)(?P<key>{_MISREAD})(?=\s*:)"
    rf"|(?P<sink>\bsink:\s*)?(?<![^\s\[({{,:])(?P<value>{_MISREAD})(?![^\s\])}},])",
    re.IGNORECASE,
)
_FUNCTION_OF_NUMBERS = re.compile(r"(?<!choice)\(")
_MARK = "@label@"  # makes text of a mapping's key, which Hydra does not allow in quotes


def guarded(key: str, text: str) -> str:
    """An override's value, for Hydra to read. What it reads then needs `unguarded`."""
    of_labels = _OF_LABELS.match(f"{key}={text}") and not _FUNCTION_OF_NUMBERS.search(text)

    def guard(word: re.Match[str]) -> str:
        if word["key"]:
            return word["opening"] + _MARK + word["key"]
        if word["value"] and (of_labels or word["sink"]):
            return f"{word['sink'] or ''}'{word['value']}'"
        return word[0]

    return _WORDS.sub(guard, text)


def unguarded(word: Any) -> Any:
    return word.replace(_MARK, "") if isinstance(word, str) else word
