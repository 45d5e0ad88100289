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
OWN_SWEEP = [
    *("sweep", "own", "--cores", "2", "scenario=lm_hd_rwp,levy", "network=olsr,greedy", "seed=1,2"),
    *("placement=heuristic,halfway", "query.text=stddev(A.value, 10s) > 30 & C[value > 70] within 5s"),
    *("workload=poisson", "workload.duration_s=60"),
]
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


def extend(programs, folder):
    """A sweep with five parts of the project's own, its pack in a peer's project, and edits."""
    dcep, author, peer = programs / "dcep", folder / "author", folder / "peer"

    call(dcep, "init", author)
    call(dcep, "init", peer)
    for path in author.glob("config/*/*.py"):  # each leaves a mark where it is executed
        path.write_text(f"{path.read_text()}\nopen('executed-{path.stem}', 'w').close()\n")
    require("16 runs, 16 of them new" in call(dcep, *OWN_SWEEP, cwd=author), "own parts run on two cores")
    require(any(author.glob("results/own/figures/metric_fairness*.png")), "the own metric is drawn")

    call(dcep, "pack", "results/own", "--out", peer / "own.zip", cwd=author)
    stranger = shutil.copytree(author, folder / "stranger", ignore=shutil.ignore_patterns("executed-*"))
    for project in peer, stranger:
        call(dcep, "verify", peer / "own.zip", "--rerun", "16", cwd=project)
        require(
            not any(project.glob("executed-*")), f"without --trust, nothing is executed in {project.name}"
        )
    trusted = call(dcep, "verify", "own.zip", "--rerun", "16", "--trust", cwd=peer)
    require(
        trusted.count("trusting") == len(list(peer.glob("executed-*"))) == 5, "--trust lists what it executes"
    )
    require(trusted.count("gives the same rows") == 16, "with it, all 16 reruns match")

    for name, users in {
        "levy": 8,
        "greedy": 8,
        "halfway": 8,
        "stddev": 16,
        "fairness": 0,
        "backoff": 0,
    }.items():
        [path] = author.glob(f"config/*/{name}.py")
        path.write_text(f"{path.read_text()}# edited\n")
        before = set(author.glob("results/.cache/*/*.zip"))
        call(dcep, *OWN_SWEEP, cwd=author)
        new = set(author.glob("results/.cache/*/*.zip")) - before
        require(len(new) == users, f"an edit of {name} simulates {users} runs again")


def main(folder):
    call("git", "clone", CHECKOUT, folder / "clone")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, folder / "clone")
    shutil.rmtree(folder / "clone")
    projects = []
    for name, requirement in {"wheel": next(folder.glob("*.whl")), "git": f"git+{CHECKOUT.as_uri()}"}.items():
        print(f"From {name}:", flush=True)
        projects += use(install(folder / f"from {name}" / ".venv", requirement), folder / f"from {name}")
    extend(folder / "from wheel" / ".venv" / "bin", folder)
    first, *others = (pl.read_parquet(project / "results/mine/metrics.parquet") for project in projects)
    require(first.height == 8 and all(map(first.equals, others)), "the four metrics tables are equal")
    require(all(digests(p, "mine") == digests(projects[0], "mine") for p in projects), "so are all digests")


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
