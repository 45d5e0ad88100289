"""Reads YAML. Labels stay as they are written: YAML and Hydra would read 1_0 as 10, and `on` as true."""

import re
from pathlib import Path
from typing import Any

import yaml

from dcep.errors import InputError

# The keys whose values are labels, or lists or mappings of them. Any mapping's own keys are text as well.
_OF_LABELS = re.compile(
    r"(?:^|\.)(?:"
    r"(?P<optional>(?:scenario|query|queries\.others\.\*)\.sink|workload\.value|faults\.scripted\.\*\.other)"
    r"|(?P<required>faults\.scripted\.\*\.node|proximity\.(?:others\.\*\.)?subject)"
    r"|scenario\.(?:sources|nodes(?=\.))|workload\.(?:streams|nodes|subjects)"
    r"|(?:^|scenario\.|workload\.|network\.)columns"
    r"|constraints\.pinned|placement\.(?:areas|ferries)"
    r"|proximity\.(?:others\.\*\.)?(?:producers|consumers)"
    r"|mobile_query\.(?:sensors|(?:brokers|consumers)(?=\.))"
    r")(?:(?P<inside>\.)|$)"
)
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")  # which a setting turns back into the same text


def stays_text(word: str, path: str | None) -> bool:
    """Of an unquoted word at a dotted path, in which * is a list's item. None is a mapping's key."""
    if _PLAIN_INTEGER.fullmatch(word):
        return False
    if path is None:
        return True
    place = _OF_LABELS.search(path)
    if place and word.lower() in ("null", "~"):  # which is no label where it can say that there is none
        return bool(place["required"] or (place["inside"] and not place["optional"]))
    return bool(place)


def read_yaml(path: Path, expected: str) -> dict[str, Any]:
    try:
        plain = parse_yaml(path.read_bytes(), path)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if not isinstance(plain, dict):
        raise InputError(f"{path}: expected {expected}")
    return plain


def parse_yaml(
    content: bytes, path: Path, group: str = "", dialect: type[yaml.SafeLoader] = yaml.SafeLoader
) -> Any:
    """`group` is the key under which the file is placed. A fault names the file and line."""
    try:
        loader = dialect(content)
        root = loader.get_single_node()
        _tag_labels(root, group, set())
        return root and loader.construct_document(root)
    except yaml.YAMLError as error:
        if mark := getattr(error, "problem_mark", None):
            raise InputError(f"{path}:{mark.line + 1}: {getattr(error, 'problem', '')}") from None
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None


def _tag_labels(node: yaml.Node | None, path: str | None, seen: set[tuple[int, bool]]) -> None:
    if isinstance(node, yaml.ScalarNode):
        if node.value not in ("", "<<") and not node.style and stays_text(node.value, path):
            node.tag = yaml.SafeLoader.DEFAULT_SCALAR_TAG
    elif node and path is not None and (visit := (id(node), bool(_OF_LABELS.search(path)))) not in seen:
        seen.add(visit)  # aliases may repeat a node any number of times
        for item in node.value:
            if isinstance(node, yaml.SequenceNode):
                _tag_labels(item, f"{path}.*", seen)
            else:
                key, value = item
                _tag_labels(key, None, seen)
                _tag_labels(value, f"{path}.{key.value}", seen)
