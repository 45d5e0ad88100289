"""Where the configs, the workflow and the shipped traces are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them beside it.
ROOT = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parent
CONFIG = ROOT / "config"
SNAKEFILE = ROOT / "Snakefile"
