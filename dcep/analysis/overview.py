"""The page that lists all studies, with their verdicts."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from dcep.analysis.page import evidence_id, render
from dcep.analysis.results import failed_runs
from dcep.analysis.tables import as_written
from dcep.analysis.verdicts import EXPLAINED, SCHEMA, VERDICTS, by_point_estimates, tally
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS, LOSSES, REPORT, STUDY
from dcep.core.files import write_text
from dcep.errors import InputError
from dcep.locations import OVERVIEW


def write_overview(results: Path) -> None:
    """Studies with claims come first. One that is being written, or is damaged, is left out."""
    studies = []
    for report in sorted(results.glob(f"[!.]*/{REPORT}")):
        try:
            studies.append(_entry(Archive(report.parent)))
        except (InputError, OSError, LookupError):
            continue
    if studies or (results / OVERVIEW).exists():
        studies.sort(key=lambda study: not study["claims"])
        page = render("index.html", title="Studies and their verdicts", studies=studies, verdicts=VERDICTS)
        write_text(results / OVERVIEW, page)


def _entry(archive: Archive) -> dict[str, Any]:
    study, claims = archive.json(STUDY), as_written(archive.csv(CLAIMS, schema_overrides=SCHEMA)).to_dicts()
    link = f"{quote(archive.source.name)}/{REPORT}"
    for claim in claims:
        has_evidence = claim["verdict"] in EXPLAINED and archive.path(LOSSES).exists()
        claim["link"] = f"{link}#{evidence_id(claim['claim'])}" if has_evidence else None
    return {
        **{key: study[key] for key in ("title", "paper", "changes")},
        "name": archive.source.name,
        "link": link,
        "runs": archive.manifest["tables"]["runs"]["rows"],
        "failed": failed_runs(archive)["run_id"].n_unique(),
        "claims": claims,
        "tally": tally(claims),
        "outdated": by_point_estimates(archive),
    }
