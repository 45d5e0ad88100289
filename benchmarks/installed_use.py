"""Installs the last commit from a wheel and from git, and uses it outside the checkout."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from subprocess import run

import polars as pl
from sweeps import call, digests, require

CHECKOUT = Path(__file__).resolve().parent.parent
SWEEP = (
    "sweep mine scenario=lm_hd_rwp scenario.nodes=25,35 query=hs_lc placement=centralized,heuristic seed=1,2"
)
PAPERS = [
    "study=distributed_placement",
    "seed=1,2",
    "query=hs_lc",
    "scenario.nodes=30",
    "scenario.speed=0.25",
]


def install(folder, requirement):
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin" / "pip", "install", "--constraint", CHECKOUT / "constraints.txt", requirement)
    return folder / "bin"


def use(programs, folder):
    """Gives a project for each number of cores."""
    dcep, snakemake = programs / "dcep", programs / "snakemake"
    projects = [folder / "one's core", folder / '"two" cores']
    for cores, project in enumerate(projects, start=1):
        call(dcep, "init", project)
        call(dcep, *SWEEP.split(), "--cores", str(cores), cwd=project)
    one, two = (project / "results" / "mine" for project in projects)

    call(snakemake, "--cores", "2", cwd=project)
    call(snakemake, "--cores", "2", "trace_example", cwd=project)
    call(snakemake, "--dry-run", "papers", cwd=project)
    call(dcep, "sweep", "thesis", *PAPERS, cwd=project)
    call(dcep, "sweep", "radio", "study=ns3_validation", "cases=[wide15]", "seeds=2", cwd=project)
    call(dcep, "run", "scenario=courtyard", "--out", "results/one", cwd=project)
    require(len(list(project.glob("results/*/report.html"))) == 5, "own and packaged studies end in reports")

    call(dcep, "pack", one, "--out", folder / "one.zip", cwd=folder)
    call(dcep, "verify", folder / "one.zip", "--rerun", "2", cwd=folder)
    call(dcep, "compare", folder / "one.zip", two, cwd=folder)
    edited = shutil.copytree(two, folder / "edited") / "metrics.parquet"
    pl.read_parquet(edited).with_columns(pl.col("overhead_messages") + 1).write_parquet(edited)
    refused = run([dcep, "verify", edited.parent], capture_output=True).returncode == 1
    require(refused, "pack, verify and compare work, and an edited table fails verify")
    return projects


def main(folder):
    call("git", "clone", CHECKOUT, folder / "clone")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, folder / "clone")
    shutil.rmtree(folder / "clone")
    projects = []
    for name, requirement in {"wheel": next(folder.glob("*.whl")), "git": f"git+{CHECKOUT.as_uri()}"}.items():
        print(f"From {name}:", flush=True)
        projects += use(install(folder / f"from {name}" / ".venv", requirement), folder / f"from {name}")
    first, *others = (pl.read_parquet(project / "results/mine/metrics.parquet") for project in projects)
    require(first.height == 8 and all(map(first.equals, others)), "the four metrics tables are equal")
    require(all(digests(p, "mine") == digests(projects[0], "mine") for p in projects), "so are all digests")


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
