"""`dcep verify`"""

import json
from typing import Annotated

import typer

from dcep.cli._options import ArchivePath, InputFolders
from dcep.errors import warn

_WORDS = {"ok": "ok", "failed": "FAILED", "unchecked": "not checked"}


def verify(
    archive: ArchivePath,
    rerun: Annotated[int, typer.Option(min=0, metavar="N", help="Simulate N runs again, at random.")] = 0,
    run_ids: Annotated[
        list[str] | None, typer.Option("--run", metavar="RUN_ID", help="Simulate this run again.")
    ] = None,
    input_folders: InputFolders = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check an archive's schemas and digests, and recompute its metrics and claims."""
    from dcep.analysis.tables import printable
    from dcep.archive.reader import Archive
    from dcep.study.sharing import verification

    opened, findings = Archive(archive), []
    for finding in verification.verify(opened, rerun, run_ids or [], input_folders or []):
        findings.append(finding)
        if not as_json:
            detail = "\n    ".join(map(printable, finding.detail.split("\n")))
            print(f"{_WORDS[finding.status]:<13}{finding.check:<13}{detail}", flush=True)
    failed = any(finding.status == "failed" for finding in findings)
    other = verification.unlike_this_code(opened)
    if as_json:
        found = [finding._asdict() for finding in findings]
        print(json.dumps({"passed": not failed, "findings": found, "other_code": other}, indent=1))
    else:
        print(f"{archive}: {'FAILED' if failed else 'no mismatch in what was checked'}", flush=True)
    if other:
        warn([printable(f"the archive was made by other code: {', '.join(other)}")])
    raise typer.Exit(failed)
