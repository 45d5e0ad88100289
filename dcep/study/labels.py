"""Keeps labels as they are written. Hydra and YAML would read 1_0 as 10, 1.50 as 1.5, and `on` as true."""

import json
import re
from collections.abc import Iterator

import yaml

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
_TEXT_TAGS = ("tag:yaml.org,2002:str", "tag:yaml.org,2002:merge")
_EXPONENT = re.compile(r"[-+]?[0-9._]+e[-+]?[0-9]+", re.IGNORECASE)  # text to PyYAML, a number to Hydra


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


def with_labels_quoted(text: str, group: str = "") -> str:
    """A YAML file, line for line. `group` is the key under which it is placed."""
    spans = set(_label_spans(yaml.compose(text, yaml.SafeLoader), group, set()))
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + json.dumps(text[start:end]) + text[end:]
    return text


def _label_spans(
    node: yaml.Node | None, path: str | None, seen: set[tuple[int, bool]]
) -> Iterator[tuple[int, int]]:
    if isinstance(node, yaml.ScalarNode):
        misread = node.tag not in _TEXT_TAGS or _EXPONENT.fullmatch(node.value)
        if misread and node.value and not node.style and stays_text(node.value, path):
            yield node.end_mark.index - len(node.value), node.end_mark.index  # less any anchor
    elif node and path is not None and (visit := (id(node), bool(_OF_LABELS.search(path)))) not in seen:
        seen.add(visit)  # aliases may repeat a node any number of times
        for item in node.value:
            if isinstance(node, yaml.SequenceNode):
                yield from _label_spans(item, f"{path}.*", seen)
            else:
                key, value = item
                yield from _label_spans(key, None, seen)
                yield from _label_spans(value, f"{path}.{key.value}", seen)
