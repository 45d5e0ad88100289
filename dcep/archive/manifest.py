"""Reads a manifest, and holds it to the shape that its users count on."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from dcep.archive.schema import FORMAT_VERSION
from dcep.core.settings import Settings, validated
from dcep.errors import InputError

MAX_TEXT_BYTES = 2**28
PACKED = "packed"  # the key that `dcep pack` adds

_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_TableName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
_FileName = Annotated[
    str, Field(pattern=r"^[^./\\\x00][^/\\\x00]*(/[^./\\\x00][^/\\\x00]*)*$")
]  # stays inside


class _Table(BaseModel):
    rows: Annotated[int, Field(strict=True, ge=0)]
    digest: _Digest


class _Packed(BaseModel):
    left_out: list[_TableName]
    files: dict[_FileName, _Digest]


class _Manifest(Settings):
    model_config = ConfigDict(extra="ignore")

    code: dict[str, Any]
    dependencies: dict[str, Any]
    inputs: dict[str, _Digest]
    warnings: list[str] = []
    swept: dict[str, list[str]] = {}
    tables: dict[_TableName, _Table]
    packed: _Packed = _Packed(left_out=[], files={})


def read_bytes(path: Path, shown: Path) -> bytes:
    """Of one of an archive's small files, which messages call `shown`."""
    if not path.is_file():  # a pipe would never end
        raise InputError(f"{shown}: is missing; expected a complete dcep archive")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{shown}: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    return path.read_bytes()


def json_object(text: str | bytes | None, shown: object) -> dict[str, Any]:
    try:
        plain = json.loads(text or "")
        json.dumps(plain, ensure_ascii=False).encode()  # half a surrogate pair is valid JSON, but no text
    except json.JSONDecodeError as error:
        raise InputError(f"{shown}:{error.lineno}: not complete JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        plain = None
    if not isinstance(plain, dict):
        raise InputError(f"{shown}: expected a JSON object")
    return plain


def checked_manifest(path: Path, shown: Path) -> dict[str, Any]:
    manifest = json_object(read_bytes(path, shown), shown)
    version = manifest.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"{shown}: format_version: expected a whole number from 1, as in a dcep archive")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{shown}: format version {version} needs a newer dcep; this one reads {FORMAT_VERSION}"
        )
    try:
        validated(_Manifest, manifest)
    except InputError as error:
        raise InputError(f"{shown}: {error}") from None
    for name in (name for name in ("runs", "metrics") if name not in manifest["tables"]):
        raise InputError(f"{shown}: tables.{name}: is missing")
    return manifest
