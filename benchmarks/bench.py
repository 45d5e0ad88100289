"""Runs benchmarks beside their baselines, and prints one table of ratios. Use an idle Linux machine."""

import argparse
import importlib
import math
import multiprocessing
import os
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import CHECKOUT, TREES, compile_bytecode

PAGE = CHECKOUT / "docs" / "performance.md"
HEADER = ["Benchmark", "Figure", "Unit", "dcep", "Baseline", "Against", "Ratio", "Target", "Met"]


def benchmarks():
    """The marked functions of the scripts here, by name."""
    scripts = (
        path for path in sorted(Path(__file__).parent.glob("*.py")) if "\n@benchmark(" in path.read_text()
    )
    members = (each for path in scripts for each in vars(importlib.import_module(path.stem)).values())
    return {
        each.__name__: each for each in members if callable(each) and "long" in getattr(each, "__dict__", ())
    }


def number(value):
    """To three digits, and without an exponent."""
    if not value:
        return "" if value is None else "0"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def cells(name, row):
    ratio = row.baseline / row.dcep if row.baseline is not None and row.dcep > 0 else None
    targets = {}
    if row.at_most is not None:
        targets[f"at most {row.at_most:,g} {row.unit}"] = row.dcep <= row.at_most
    if row.ratio is not None:
        targets[f"a ratio of {row.ratio:,g}"] = ratio is not None and ratio >= row.ratio
    against = "" if row.baseline is None else row.against
    met = ("yes" if all(targets.values()) else "no") if targets else ""
    costs = number(row.dcep), number(row.baseline)
    return [name, row.figure, row.unit, *costs, against, number(ratio), " and ".join(targets), met]


def rows_of(function):
    with tempfile.TemporaryDirectory() as folder:
        return [cells(function.__name__, row) for row in function(Path(folder))]


def store(page, name, rows, known):
    """In the page's table, in place of that benchmark's earlier rows. The others' stay."""
    before, _, rest = page.read_text().partition(markdown([]))
    table, _, after = rest.partition("\n\n")
    stored = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines() if line]
    kept = [row for row in stored if row[0] != name and row[0] in known]
    ordered = sorted(kept + rows, key=lambda row: known.index(row[0]))
    page.write_text(f"{before}{markdown(ordered)}\n\n{after}")


def markdown(rows, aligned=False):
    widths = [max(map(len, column)) if aligned else 0 for column in zip(HEADER, *rows, strict=True)]
    lines = HEADER, ["-" * max(width, 3) for width in widths], *rows
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in lines)


def main():
    known = benchmarks()
    listed = (
        f"  {name:18}{'(long) ' * each.long}{each.__doc__.splitlines()[0]}" for name, each in known.items()
    )
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(["benchmarks:", *listed]),
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="or `long`, or `all`; default: the short ones"
    )
    parser.add_argument("--store", action="store_true", help="put the rows into docs/performance.md")
    arguments = parser.parse_args()
    groups = {name: [name] for name in known} | {"all": list(known)}
    for group in "short", "long":
        groups[group] = [name for name, each in known.items() if each.long == (group == "long")]
    for name in (name for name in arguments.names if name not in groups):
        parser.error(f"unknown benchmark {name!r}; choose from {', '.join(groups)}")

    compile_bytecode(CHECKOUT)
    measured, failed = [], []
    with tempfile.TemporaryDirectory() as trees:
        os.environ.setdefault(TREES, trees)
        for name in dict.fromkeys(name for group in arguments.names or ["short"] for name in groups[group]):
            print(f"{name}: measuring", file=sys.stderr, flush=True)
            # In a process of its own, so that what one benchmark has loaded weighs on no other.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                try:
                    rows = process.submit(rows_of, known[name]).result()
                except (Exception, SystemExit):  # the others' figures are still worth having
                    traceback.print_exc()
                    failed.append(name)
                    continue
            if arguments.store:
                store(PAGE, name, rows, list(known))
            measured += rows
    print(markdown(measured, aligned=True))
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
