"""Reads YAML, with faults that name the file and line."""

from pathlib import Path
from typing import Any

import yaml

from dcep.errors import InputError


def yaml_fault(error: yaml.YAMLError) -> InputError:
    mark = getattr(error, "problem_mark", None)
    return InputError(f"{mark.name}:{mark.line + 1}: {getattr(error, 'problem', '')}" if mark else str(error))


def read_yaml(path: Path, expected: str) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            plain = yaml.safe_load(file)
    except yaml.YAMLError as error:
        raise yaml_fault(error) from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if not isinstance(plain, dict):
        raise InputError(f"{path}: expected {expected}")
    return plain
