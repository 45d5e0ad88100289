"""Where the configs, the workflow, the shipped traces and a project's own files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them beside it.
ROOT = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parent
CONFIG = ROOT / "config"
SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "profiles"
SHIPPED_CASES = ROOT / "traces" / "ns3"
REFERENCE = ROOT / "results" / "reference"  # a wheel has only the benchmark's
TEMPLATE = ROOT / "workflow" / "template"

# In the working directory.
OWN_CONFIG = Path("config")
RESULTS = Path("results")
CACHE = RESULTS / ".cache"
OVERVIEW = "index.html"  # of all studies in RESULTS
