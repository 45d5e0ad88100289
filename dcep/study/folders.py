"""A study's folder of results: whose it is, and what it holds."""

from pathlib import Path

from dcep.archive.schema import ANALYSIS_FILES, FILES, MANIFEST, MESSAGES, STUDY, TIMINGS, file_name
from dcep.errors import InputError

CLAIMED = ".study"  # a sweep leaves this before anything else


def holds_study(folder: Path) -> bool:
    """Finished or not."""
    return (folder / STUDY).exists() or (folder / CLAIMED).exists()


def check_free_for_study(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder; move it, or use another name")
    if not holds_study(folder):
        for taken in (folder / file for file in (*FILES, *ANALYSIS_FILES) if (folder / file).exists()):
            raise InputError(
                f"{taken}: no sweep made this, and one would replace it; move it, or use another name"
            )


def archive_files(experiment: bool) -> list[str]:
    """The manifest comes first, as Snakemake deletes old outputs in this order.

    The folder `messages` is named by its first part: Snakemake would put a file of its own in it.
    """
    if experiment:
        return [MANIFEST, TIMINGS, file_name("runs"), file_name("metrics")]
    return [f"{file}/part-00000.parquet" if file == MESSAGES else file for file in reversed(FILES)]
