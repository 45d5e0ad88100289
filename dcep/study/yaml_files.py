"""Reads YAML, with faults that name the file and line."""

from pathlib import Path
from typing import Any

import yaml
from yaml.reader import Reader

from dcep.errors import InputError
from dcep.study.labels import with_labels_quoted


def yaml_fault(error: yaml.YAMLError, path: Path | None = None) -> InputError:
    if mark := getattr(error, "problem_mark", None):
        return InputError(f"{path or mark.name}:{mark.line + 1}: {getattr(error, 'problem', '')}")
    return InputError(f"{path}: {str(error).splitlines()[0]}" if path else str(error))


def read_yaml(path: Path, expected: str) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        plain = yaml.safe_load(with_labels_quoted(content.decode(Reader(content).encoding or "utf-8")))
    except yaml.YAMLError as error:
        raise yaml_fault(error, path) from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if not isinstance(plain, dict):
        raise InputError(f"{path}: expected {expected}")
    return plain
